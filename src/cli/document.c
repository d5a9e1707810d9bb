#include "document.h"

#include <string.h>

#include "base/json.h"
#include "files.h"
#include "memory.h"
#include "report.h"
#include "text_file.h"
#include "values.h"

enum { MAX_DOCUMENT_SIZE = 4 << 20, MAX_TEXTS = 4096 };

static const char *remedy_for(const char *text, size_t offset)
{
    size_t before = offset;
    while (before > 0 && strchr(" \t\n", text[before - 1])) {
        before--;
    }
    if (text[offset] == '/' || text[offset] == '#') {
        return "; JSON has no comments";
    }
    bool closes = text[offset] == ']' || text[offset] == '}';
    return closes && before > 0 && text[before - 1] == ',' ? "; remove the comma before it" : "";
}

tc_status document_parse(const char *path, const char *text, struct document *document)
{
    struct json_reading reading = {.max_depth = MAX_JSON_DEPTH};
    *document = (struct document){.path = path, .text = text, .root = read_json(&reading, text)};
    if (!document->root) {
        return fail(TC_ERROR_ARGUMENT, "%s:%zu: it is not valid JSON: %s%s", path, reading.line,
                    tc_last_error(), remedy_for(text, reading.offset));
    }
    char parent[PATH_MAX];
    os_parent(path, parent);
    return path_resolve(parent, &document->directory);
}

tc_status document_read(const char *path, struct document *document)
{
    char *text;
    TRY(text_file_read(path, MAX_DOCUMENT_SIZE, &text));
    TRY(document_parse(path, text, document));
    if (!json_is_object(document->root)) {
        return fail(TC_ERROR_ARGUMENT, "%s:1: expected an object, in braces", path);
    }
    return TC_OK;
}

struct node document_root(const struct document *document)
{
    return (struct node){document, NULL, document->root, .name = "the spec"};
}

struct node node_member(struct node object, const char *name)
{
    return (struct node){object.document, object.value, json_object_get(object.value, name),
                         .name = name};
}

struct node node_item(struct node array, size_t index)
{
    return (struct node){array.document, array.value, json_array_get(array.value, index),
                         array.name, index};
}

size_t node_choice_count(struct node node)
{
    return json_is_array(node.value) ? json_array_size(node.value) : 1;
}

struct node node_choice(struct node node, size_t index)
{
    return json_is_array(node.value) ? node_item(node, index) : node;
}

static bool is_same_node(struct node a, struct node b)
{
    if (a.parent != b.parent) {
        return false;
    }
    /* Values alone would not do, since every true is the same one. */
    return json_is_object(a.parent) ? same_text(a.name, b.name) : a.index == b.index;
}

/* jansson keeps no positions, but it keeps the order. So count the values that come first. */
static bool count_before(struct node wanted, struct node node, size_t *count)
{
    if (wanted.value ? is_same_node(node, wanted) : node.value == wanted.parent) {
        return true;
    }
    ++*count;
    for (size_t i = 0; i < json_array_size(node.value); i++) {
        if (count_before(wanted, node_item(node, i), count)) {
            return true;
        }
    }
    const char *key;
    json_t *value;
    json_object_foreach (node.value, key, value) {
        if (count_before(wanted, node_member(node, key), count)) {
            return true;
        }
    }
    return false;
}

static const char *skip_token(const char *text)
{
    if (*text != '"') {
        size_t length = strcspn(text, "{}[],: \t\r\n");
        return text + (length > 0 ? length : 1);
    }
    text++;
    while (*text != '"') {
        text += *text == '\\' ? 2 : 1;
    }
    return text + 1;
}

/* Stands at a value of the text. */
struct cursor {
    const char *text;
    size_t line;
};

static void skip_values(struct cursor *cursor, size_t count)
{
    while (*cursor->text != '\0') {
        const char *text = cursor->text;
        const char *next = skip_token(text);
        bool is_key = *text == '"' && next[strspn(next, " \t\r\n")] == ':';
        bool is_value = !is_key && !strchr("}],: \t\r\n", *text);
        if (is_value && count-- == 0) {
            return;
        }
        cursor->line += *text == '\n';
        cursor->text = next;
    }
}

static struct cursor cursor_at(struct node node)
{
    size_t count = 0;
    count_before(node, document_root(node.document), &count);
    struct cursor cursor = {node.document->text, 1};
    skip_values(&cursor, count);
    return cursor;
}

const char *node_place(struct node node)
{
    return format("%s:%zu", node.document->path, cursor_at(node).line);
}

const char **node_choice_places(struct node node)
{
    const char **places = allocate(node_choice_count(node), sizeof *places);
    struct cursor cursor = cursor_at(node);
    size_t count = json_is_array(node.value); /* the list itself */
    for (size_t i = 0; i < node_choice_count(node); i++) {
        skip_values(&cursor, count);
        places[i] = format("%s:%zu", node.document->path, cursor.line);
        count = 0;
        count_before((struct node){0}, node_choice(node, i), &count);
    }
    return places;
}

static tc_status check_member(struct node member, const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        if (same_text(names[i], member.name)) {
            return TC_OK;
        }
    }
    struct text known = {0};
    for (size_t i = 0; names[i]; i++) {
        text_separate(&known, ", ");
        text_add(&known, "%s", names[i]);
    }
    return fail_at(member, "there is no such key; the keys are %s", finish(&known));
}

tc_status node_check_members(struct node object, const char *const *names)
{
    if (!json_is_object(object.value)) {
        return fail_at(object, "expected an object, in braces");
    }
    const char *key;
    json_t *value;
    json_object_foreach (object.value, key, value) {
        if (check_member(node_member(object, key), names) != TC_OK) {
            return TC_ERROR_ARGUMENT;
        }
    }
    return TC_OK;
}

tc_status node_text(struct node node, const char **text)
{
    if (node.value && !json_is_string(node.value)) {
        return fail_at(node, "expected text, in quotes");
    }
    *text = node.value ? json_string_value(node.value) : *text;
    return TC_OK;
}

tc_status node_texts(struct node node, const char *const **texts)
{
    if (!node.value) {
        return TC_OK;
    }
    if (!json_is_array(node.value)) {
        return fail_at(node, "expected a list of texts, such as [\"a\", \"b\"]");
    }
    size_t count = json_array_size(node.value);
    if (count > MAX_TEXTS) {
        return fail_at(node, "the list has more than %d items", MAX_TEXTS);
    }
    const char **items = allocate(count + 1, sizeof *items);
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        status = node_text(node_item(node, i), &items[i]);
    }
    *texts = items;
    return status;
}

tc_status node_number(struct node node, double min, double max, double *number)
{
    double value = json_number_value(node.value);
    if (node.value && (!json_is_number(node.value) || value < min || value > max)) {
        return fail_at(node, "expected a number from %g to %g", min, max);
    }
    *number = node.value ? value : *number;
    return TC_OK;
}

bool node_is_scalar(struct node node)
{
    return json_is_string(node.value) || json_is_number(node.value) || json_is_boolean(node.value);
}
