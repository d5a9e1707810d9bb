#include "sources/tilelang/host_reader.h"

#include <string.h>

const char *text_after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

bool same_token(struct token a, struct token b)
{
    return a.length == b.length && a.length > 0 && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

struct token reader_keep(struct reader *reader, struct token token)
{
    const char *copy = arena_substring(reader->scope.arena, token.text, (size_t)token.length);
    return token_of(copy ? copy : "");
}

struct local *reader_find_local(struct reader *reader, struct token name)
{
    for (size_t age = 1; age <= reader->local_count && age <= REMEMBERED_LOCALS; age++) {
        struct local *local = &reader->locals[(reader->local_count - age) % REMEMBERED_LOCALS];
        if (same_token(local->name, name)) {
            return local;
        }
    }
    return NULL;
}

struct local *reader_add_local(struct reader *reader, struct token name, const char *meaning,
                               const char **stride)
{
    struct local *local = &reader->locals[reader->local_count++ % REMEMBERED_LOCALS];
    *local = (struct local){reader_keep(reader, name), meaning, .stride = stride};
    return local;
}

const char *reader_resolve(struct token name, void *context)
{
    struct reader *reader = context;
    for (size_t i = 0; i < reader->code->argument_count; i++) {
        const struct host_value *value = &reader->code->values[i];
        if (!value->is_memory && token_is(name, value->variable)) {
            return value->name;
        }
    }
    for (size_t i = 0; i < reader->known->count; i++) {
        if (token_is(name, reader->known->items[i].name)) {
            return reader->known->items[i].name;
        }
    }
    const struct local *local = reader_find_local(reader, name);
    if (!local) {
        return NULL;
    }
    return local->stride ? *local->stride : local->meaning;
}

bool reader_name_is_reserved(const struct reader *reader, const char *name)
{
    const struct host_code *code = reader->code;
    return variables_has(reader->known, name) || variables_has(&code->stride_variables, name) ||
           variables_has(&code->twins, name) ||
           (code->scratch_bytes && same_text(name, SCRATCH_NAME));
}

static bool names_a_value(const struct host_code *code, const char *name)
{
    for (size_t i = 0; i < code->value_count; i++) {
        if (same_text(code->values[i].name, name)) {
            return true;
        }
    }
    return false;
}

const char *reader_spare_name(const struct reader *reader, const char *name)
{
    while (name && (reader_name_is_reserved(reader, name) || names_a_value(reader->code, name))) {
        name = arena_format(reader->scope.arena, "%s_", name);
    }
    return name ? name : "";
}
