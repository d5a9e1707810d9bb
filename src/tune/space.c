#include "space.h"

#include <string.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "base/utf8.h"
#include "model/expr.h"

enum { MAX_KEYS = 64, MAX_COMBINATIONS = 1000000, MAX_CONFIGS = 10000 };
enum { MAX_CONFIG_SIZE = 4096, MAX_SPACE_CONSTRAINTS = 64, MAX_CONSTRAINT_SIZE = 1024 };

/* What all the objects of the space have given so far. */
struct enumeration {
    json_t *configs;
    json_t *seen; /* their texts, as keys */
    size_t combination_count;
    size_t config_count; /* repeats too */
};

/* One object of the space. */
struct config_grid {
    struct node axes[MAX_KEYS]; /* each key, with its values */
    bool is_integer[MAX_KEYS];
    size_t key_count;
    size_t size;
    struct arena arena;
    const struct expr **constraints;
    size_t constraint_count;
};

static tc_status check_key(struct node member)
{
    struct token word = token_of(member.name);
    if (word.kind != TOKEN_WORD || !token_is(word, member.name)) {
        return fail_at(member, "a key becomes a macro, so use only letters, digits and '_'");
    }
    if (same_text(member.name, "config") || same_text(member.name, "target") ||
        same_text(member.name, "output")) {
        return fail_at(member, "{%s} has a meaning of its own; use another key", member.name);
    }
    return TC_OK;
}

static tc_status check_value(struct node value)
{
    const char *text = json_string_value(value.value);
    if (!node_is_scalar(value)) {
        return fail_at(value, "expected numbers, texts, true or false");
    }
    if (text && (!utf8_is_printable(text) || ends_with(text, "\\") || strstr(text, "/*"))) {
        return fail_at(value, "a value becomes a macro, so it must be one line, with no comment");
    }
    return TC_OK;
}

tc_status space_check_config(struct node config)
{
    if (!json_is_object(config.value)) {
        return fail_at(config, "expected an object, such as { \"BLOCK\": 64 }");
    }
    const char *key;
    json_t *value;
    json_object_foreach (config.value, key, value) {
        if (check_key(node_member(config, key)) != TC_OK ||
            check_value(node_member(config, key)) != TC_OK) {
            return TC_ERROR_ARGUMENT;
        }
    }
    return TC_OK;
}

static tc_status fail_too_large(struct node node)
{
    return fail_at(node, "a space has at most %d keys and %d combinations", MAX_KEYS,
                   MAX_COMBINATIONS);
}

static bool are_integers(struct node axis)
{
    for (size_t i = 0; i < node_choice_count(axis); i++) {
        const json_t *value = node_choice(axis, i).value;
        if (!json_is_integer(value) && !json_is_boolean(value)) {
            return false;
        }
    }
    return true;
}

static tc_status read_axis(struct node member, struct config_grid *grid)
{
    size_t count = node_choice_count(member);
    TRY(check_key(member));
    for (size_t i = 0; i < count; i++) {
        TRY(check_value(node_choice(member, i)));
    }
    grid->size *= count;
    if (count == 0) {
        return fail_at(member, "the list is empty");
    }
    if (grid->key_count == MAX_KEYS || grid->size > MAX_COMBINATIONS) {
        return fail_too_large(member);
    }
    grid->is_integer[grid->key_count] = are_integers(member);
    grid->axes[grid->key_count++] = member;
    return TC_OK;
}

static tc_status find_key(struct lexer *lexer, void *context, struct symbol **symbol)
{
    struct config_grid *grid = context;
    for (size_t i = 0; i < grid->key_count; i++) {
        if (token_is(lexer->token, grid->axes[i].name) && grid->is_integer[i]) {
            *symbol = arena_copy(&grid->arena, &(struct symbol){.slot = i}, 1, sizeof **symbol);
            lexer_take(lexer);
            return *symbol ? TC_OK : fail_no_memory();
        }
    }
    return fail_syntax(lexer, "expected a key of the space whose values are integers");
}

static tc_status read_constraint(struct node node, struct config_grid *grid,
                                 const struct expr **test)
{
    const char *text = "";
    TRY(node_text(node, &text));
    if (strlen(text) > MAX_CONSTRAINT_SIZE) {
        return fail_at(node, "one has more than %d bytes", MAX_CONSTRAINT_SIZE);
    }
    struct lexer lexer = lexer_start("constraint", text);
    struct expr_scope scope = {&grid->arena, find_key, grid};
    tc_status status = expr_parse_comparison(&lexer, &scope, test);
    if (status == TC_OK && lexer.token.kind != TOKEN_END) {
        status = fail_syntax(&lexer, "expected the end; give each comparison on its own");
    }
    return status == TC_OK ? TC_OK : fail_within(status, "%s", node_place(node));
}

static tc_status read_grid(struct node node, struct node constraints, struct config_grid *grid)
{
    if (node.value && !json_is_object(node.value)) {
        return fail_at(node, "expected an object, such as { \"BLOCK\": [64, 128] }");
    }
    if (constraints.value && !json_is_array(constraints.value)) {
        return fail_at(constraints, "expected a list, such as [\"BM * BN <= 32768\"]");
    }
    if (json_array_size(constraints.value) > MAX_SPACE_CONSTRAINTS) {
        return fail_at(constraints, "there are more than %d", MAX_SPACE_CONSTRAINTS);
    }
    tc_status status = TC_OK;
    void *item = json_object_iter(node.value);
    for (; status == TC_OK && item; item = json_object_iter_next(node.value, item)) {
        status = read_axis(node_member(node, json_object_iter_key(item)), grid);
    }
    grid->constraint_count = json_array_size(constraints.value);
    grid->constraints = allocate(grid->constraint_count, sizeof(struct expr *));
    for (size_t i = 0; status == TC_OK && i < grid->constraint_count; i++) {
        status = read_constraint(node_item(constraints, i), grid, &grid->constraints[i]);
    }
    return status;
}

/* NULL if a constraint rules it out, or cannot be worked out for it. */
static json_t *make_config(const struct config_grid *grid, size_t index)
{
    json_t *chosen[MAX_KEYS] = {0};
    int64_t words[MAX_KEYS] = {0};
    for (size_t key = grid->key_count; key-- > 0;) {
        size_t count = node_choice_count(grid->axes[key]);
        chosen[key] = node_choice(grid->axes[key], index % count).value;
        words[key] = json_is_true(chosen[key]) ? 1 : json_integer_value(chosen[key]);
        index /= count;
    }
    for (size_t i = 0; i < grid->constraint_count; i++) {
        int64_t holds;
        if (!expr_evaluate(grid->constraints[i], words, &holds) || !holds) {
            return NULL;
        }
    }
    json_t *config = new_object();
    for (size_t key = 0; key < grid->key_count; key++) {
        json_object_set(config, grid->axes[key].name, chosen[key]);
    }
    return config;
}

static tc_status add_config(struct node node, json_t *config, struct enumeration *enumeration)
{
    const char *text = json_text(config);
    if (++enumeration->config_count > MAX_CONFIGS) {
        return fail_at(node, "there are over %d configs; add constraints", MAX_CONFIGS);
    }
    if (strlen(text) > MAX_CONFIG_SIZE) {
        return fail_at(node, "as JSON, a config has more than %d bytes", MAX_CONFIG_SIZE);
    }
    if (!json_object_get(enumeration->seen, text)) {
        set_flag(enumeration->seen, text, true);
        json_array_append(enumeration->configs, config);
    }
    return TC_OK;
}

static tc_status add_grid(struct node node, struct node constraints,
                          struct enumeration *enumeration)
{
    struct config_grid grid = {.size = 1};
    tc_status status = read_grid(node, constraints, &grid);
    enumeration->combination_count += grid.size;
    if (status == TC_OK && enumeration->combination_count > MAX_COMBINATIONS) {
        status = fail_too_large(node);
    }
    for (size_t i = 0; status == TC_OK && i < grid.size; i++) {
        json_t *config = make_config(&grid, i);
        status = config ? add_config(node, config, enumeration) : TC_OK;
    }
    arena_free(&grid.arena);
    return status;
}

tc_status space_enumerate(struct node space, struct node constraints, json_t **configs)
{
    *configs = keep_json(json_array());
    if (node_choice_count(space) > MAX_CONFIGS) {
        return fail_at(space, "the list has more than %d items", MAX_CONFIGS);
    }
    struct enumeration enumeration = {*configs, .seen = new_object()};
    for (size_t i = 0; i < node_choice_count(space); i++) {
        TRY(add_grid(node_choice(space, i), constraints, &enumeration));
    }
    if (json_array_size(*configs) == 0) {
        struct node culprit = constraints.value ? constraints : space;
        return fail_at(culprit, "no config is left");
    }
    return TC_OK;
}

static bool is_in_all(const char *key, const json_t *value, const json_t *configs)
{
    for (size_t i = 0; i < json_array_size(configs); i++) {
        if (!json_equal(json_object_get(json_array_get(configs, i), key), value)) {
            return false;
        }
    }
    return true;
}

json_t *space_constants(const json_t *configs)
{
    json_t *constants = new_object();
    const char *key;
    json_t *value;
    json_object_foreach (json_array_get(configs, 0), key, value) {
        if (json_array_size(configs) > 1 && is_in_all(key, value, configs)) {
            json_object_set(constants, key, value);
        }
    }
    return constants;
}

const char *space_label(json_t *config, const json_t *constants)
{
    struct text label = {0};
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        if (!json_object_get(constants, key)) {
            text_separate(&label, " ");
            text_add(&label, "%s=%s", key, value_text(value));
        }
    }
    const char *text = finish(&label);
    return text[0] != '\0' ? text : "no options";
}

bool space_config_has(const json_t *config, json_t *values)
{
    const char *key;
    json_t *value;
    json_object_foreach (values, key, value) {
        if (!json_equal(json_object_get(config, key), value)) {
            return false;
        }
    }
    return true;
}
