#include "shape_list.h"

#include <string.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/text_file.h"
#include "../cli/values.h"
#include "shape_json.h"

enum { MAX_LIST_SIZE = 32 << 20 };

const struct option shapes_option = {
    .name = "--shapes",
    .value_name = "FILE",
    .help = "take the shapes from CSV, JSON or a server's record",
};

void shape_list_note(const char *message)
{
    static json_t *given;
    given = given ? given : new_object();
    if (!json_object_get(given, message)) {
        json_object_set_new_nocheck(given, message, json_true());
        print_message("%s", message);
    }
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* Goes by the first object, so that a record with something before it is refused as a record. */
static bool is_record(const char *text)
{
    const char *start = strchr(text, '{');
    if (!start) {
        return false;
    }
    struct json_reading reading = {.max_depth = MAX_JSON_DEPTH, .allows_more = true};
    const json_t *first = read_json(&reading, format("%.*s", MAX_RECORD_LINE, start));
    return (json_object_get(first, "record") && json_object_get(first, "overflow")) ||
           (json_object_get(first, "name") && json_object_get(first, "args"));
}

/* The title of a table may start with a bracket too. */
static bool is_json(const char *path, const char *text)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".json") == 0 && strchr(text, '{')) {
        return true;
    }
    const char *start = skip_space(text);
    return *start == '{' || (*start == '[' && strchr("{]", *skip_space(start + 1)));
}

static tc_status read_json_list(const char *path, const char *text, struct shapes *shapes)
{
    struct document document;
    TRY(document_parse(path, text, &document));
    struct node root = document_root(&document);
    root.name = "shapes";
    return shapes_from_json(root, shapes);
}

tc_status shape_list_read(const struct shape_list *list, struct shapes *shapes)
{
    char *text;
    TRY(text_file_read(list->path, MAX_LIST_SIZE, &text));
    if (is_record(text)) {
        return shape_record_read(list, text, shapes);
    }
    if (is_json(list->path, text)) {
        TRY(read_json_list(list->path, text, shapes));
    } else if (list->entries->count > 0) {
        TRY(shape_table_read(list, text, shapes));
    } else {
        return TC_OK;
    }
    if (shapes->count == 0) {
        return fail(TC_ERROR_ARGUMENT, "%s lists no shapes", list->path);
    }
    return shapes_share(shapes, list->shared);
}
