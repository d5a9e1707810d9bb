#include "abi/program/parts.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

#define PROGRAM_MAGIC "\x89TCPROG\n"

struct program_header {
    char magic[sizeof PROGRAM_MAGIC - 1];
    uint64_t table_size;
};

bool is_program(const struct bytes *file)
{
    return file->size >= sizeof(struct program_header) &&
           memcmp(file->data, PROGRAM_MAGIC, strlen(PROGRAM_MAGIC)) == 0;
}

const struct part *parts_find(const struct parts *parts, const char *name)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (strcmp(parts->items[i].name, name) == 0) {
            return &parts->items[i];
        }
    }
    return NULL;
}

/* `rest` is what follows the parts before this one. */
static tc_status read_part(const json_t *row, struct bytes *rest, struct arena *arena,
                           struct parts *parts)
{
    json_int_t size = json_integer_value(json_object_get(row, "size"));
    struct part part = {
        .name = arena_string(arena, json_get_string(row, "name")),
        .kernel = arena_string(arena, json_get_string(row, "kernel")),
        .signature = arena_string(arena, json_get_string(row, "signature")),
        .launch = arena_string(arena, json_get_string(row, "launch")),
        .data = rest->data,
        .size = (size_t)size,
    };
    TRY(arena_status(arena));
    if (!part.name || parts_find(parts, part.name) || !part.kernel == !part.signature) {
        return fail(TC_ERROR_CORRUPT,
                    "part %zu needs a name of its own, and either a kernel or a signature",
                    parts->count + 1);
    }
    if (size <= 0 || part.size > rest->size) {
        return fail(TC_ERROR_CORRUPT, "the part %.200s is cut short", part.name);
    }
    *rest = (struct bytes){rest->data + part.size, rest->size - part.size};
    parts->items[parts->count++] = part;
    return TC_OK;
}

static tc_status read_table(const json_t *table, struct bytes rest, struct arena *arena,
                            struct parts *parts)
{
    const json_t *rows = json_object_get(table, "parts");
    if (!json_is_array(rows) || json_array_size(rows) > MAX_PARTS) {
        return fail(TC_ERROR_CORRUPT, "its table must list at most %d parts", MAX_PARTS);
    }
    parts->weights = json_to_text(json_object_get(table, "weights"), arena);
    parts->items = arena_array(arena, json_array_size(rows), sizeof *parts->items);
    TRY(arena_status(arena));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        TRY(read_part(json_array_get(rows, i), &rest, arena, parts));
    }
    return rest.size == 0 ? TC_OK
                          : fail(TC_ERROR_CORRUPT, "%zu bytes follow its last part", rest.size);
}

tc_status parts_read(const struct bytes *file, struct arena *arena, struct parts *parts)
{
    struct program_header header = {.table_size = UINT64_MAX};
    *parts = (struct parts){0};
    if (is_program(file)) {
        memcpy(&header, file->data, sizeof header);
    }
    if (!is_program(file) || header.table_size > file->size - sizeof header) {
        return fail(TC_ERROR_CORRUPT,
                    "the program's table is missing or cut short; export it again");
    }
    json_t *table;
    size_t start = sizeof header + header.table_size;
    tc_status status = json_parse_object(file->data + sizeof header, header.table_size, &table);
    if (status == TC_OK) {
        status =
            read_table(table, (struct bytes){file->data + start, file->size - start}, arena, parts);
    }
    json_decref(table);
    return status == TC_ERROR_CORRUPT
               ? fail(status, "the program is damaged: %s; export it again", tc_last_error())
               : status;
}

tc_status part_copy(const struct part *part, struct bytes *copy)
{
    *copy = (struct bytes){malloc(part->size + 1), part->size};
    if (!copy->data) {
        return fail_no_memory();
    }
    memcpy(copy->data, part->data, part->size);
    copy->data[part->size] = '\0';
    return TC_OK;
}
