#include "shape_json.h"

#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"

/* As it would be typed after `tilecache run`. */
static tc_status read_value(struct node node, const char **text)
{
    if (!node_is_scalar(node)) {
        return fail_at(node, "expected a number, a .npy file, \"random\" or \"zeros\"");
    }
    *text = setting_text(node.value);
    if (json_is_string(node.value)) {
        *text = shape_value_from(node.document->directory, *text);
    }
    return TC_OK;
}

static tc_status check_name_count(struct node node)
{
    if (json_object_size(node.value) > MAX_SHAPE_NAMES) {
        return fail_at(node, "an object has more than %d names", MAX_SHAPE_NAMES);
    }
    return TC_OK;
}

tc_status assignments_from_json(struct node node, struct assignments *assignments)
{
    if (node.value && !json_is_object(node.value)) {
        return fail_at(node, "expected an object, such as { \"x\": \"x.npy\" }");
    }
    if (check_name_count(node) != TC_OK) {
        return TC_ERROR_ARGUMENT;
    }
    const char *key;
    json_t *value;
    json_object_foreach (node.value, key, value) {
        const char *text = NULL;
        if (read_value(node_member(node, key), &text) != TC_OK) {
            return TC_ERROR_ARGUMENT;
        }
        shape_set(assignments, key, text);
    }
    return TC_OK;
}

static tc_status read_choices(struct node node, json_t *choices)
{
    size_t count = node_choice_count(node);
    json_t *texts = json_array();
    json_object_set_new(choices, node.name, texts);
    for (size_t i = 0; i < count; i++) {
        const char *text = NULL;
        if (read_value(node_choice(node, i), &text) != TC_OK) {
            return TC_ERROR_ARGUMENT;
        }
        json_array_append_new(texts, json_string_nocheck(text));
    }
    return count > 0 ? TC_OK : fail_at(node, "the list is empty");
}

static tc_status read_shape(struct node node, const char *place, struct shapes *shapes)
{
    if (!json_is_object(node.value)) {
        return fail_at(node, "expected objects, such as { \"n\": 4096 }");
    }
    struct shape base = {.origin = place};
    json_t *choices = new_object();
    tc_status status = check_name_count(node);
    void *item = json_object_iter(node.value);
    for (; status == TC_OK && item; item = json_object_iter_next(node.value, item)) {
        struct node member = node_member(node, json_object_iter_key(item));
        status = same_text(member.name, "expected") ? assignments_from_json(member, &base.expected)
                                                    : read_choices(member, choices);
    }
    return status == TC_OK ? shapes_add_combinations(shapes, &base, choices) : status;
}

tc_status shapes_from_json(struct node node, struct shapes *shapes)
{
    const char **places = node_choice_places(node);
    for (size_t i = 0; i < node_choice_count(node); i++) {
        TRY(read_shape(node_choice(node, i), places[i], shapes));
    }
    return TC_OK;
}
