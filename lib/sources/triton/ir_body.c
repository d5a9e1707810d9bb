#include "sources/triton/ir_body.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

/* What a value is known to be, with the number of the argument or axis, or the constant. */
enum origin { FROM_NOWHERE, FROM_ARGUMENT, FROM_LOOP, FROM_PLACE, FROM_CONSTANT, ORIGIN_COUNT };

struct value {
    enum origin origin;
    int64_t number;
};

struct reader {
    const struct ir_function *function;
    struct ir_body *body;
    json_t *values; /* by name; a later one of the same name replaces it */
    bool is_in_loop[MAX_PARAMS];
    bool writes_through_loop;
    bool writes_anywhere;
    bool has_failed;
};

/* These give their first operand another shape, type or offset. */
static const char *const derivations[] = {
    "tt.addptr",  "tt.splat",   "tt.broadcast",       "tt.expand_dims",
    "tt.reshape", "tt.bitcast", "tt.make_tensor_ptr", "tt.make_tensor_descriptor",
    "tt.advance", "tt.trans",   "arith.extsi",        NULL};
static const char *const reads[] = {"tt.load", "tt.descriptor_load", "tt.descriptor_gather", NULL};
static const char *const writes[] = {"tt.store",
                                     "tt.atomic_rmw",
                                     "tt.atomic_cas",
                                     "tt.descriptor_store",
                                     "tt.descriptor_reduce",
                                     "tt.descriptor_scatter",
                                     NULL};

/* These write nothing, and whatever is written through their results counts as anywhere. */
static const char *const passers[] = {"scf.for", "scf.yield", "arith.select", NULL};

static bool is_one_of(struct token operation, const char *const *names)
{
    while (*names && !token_is(operation, *names)) {
        names++;
    }
    return *names != NULL;
}

static void define(struct reader *reader, struct token name, struct value value)
{
    if (value.origin == FROM_NOWHERE) {
        json_object_deln(reader->values, name.text, (size_t)name.length);
        return;
    }
    json_t *packed = json_integer(value.number * ORIGIN_COUNT + value.origin);
    reader->has_failed |=
        json_object_setn_new_nocheck(reader->values, name.text, (size_t)name.length, packed) != 0;
}

static struct value find(const struct reader *reader, struct token name)
{
    int64_t packed =
        json_integer_value(json_object_getn(reader->values, name.text, (size_t)name.length));
    return (struct value){(enum origin)(packed % ORIGIN_COUNT), packed / ORIGIN_COUNT};
}

/* The next name of a value before `end`, which has no text if there is none. */
static struct token next_name(const char *text, const char *end)
{
    const char *mark = text < end ? memchr(text, '%', (size_t)(end - text)) : NULL;
    return mark ? ir_value_at(mark + 1) : (struct token){0};
}

static bool is_of_argument(struct value value)
{
    return value.origin == FROM_ARGUMENT || value.origin == FROM_LOOP;
}

/* `operands` are the first two. */
static void note_access(struct reader *reader, struct token operation, const struct value *operands)
{
    struct ir_use unknown = {0};
    struct value target = operands[0];
    struct ir_use *use = is_of_argument(target) ? &reader->body->uses[target.number] : &unknown;
    use->is_read |= is_one_of(operation, reads);
    if (is_one_of(operation, writes)) {
        use->is_written = true;
        reader->writes_anywhere |= use == &unknown;
        reader->writes_through_loop |= target.origin == FROM_LOOP;
    }
    for (int i = 0; i < 2 && token_is(operation, "arith.muli"); i++) {
        if (operands[i].origin == FROM_PLACE && operands[1 - i].origin == FROM_CONSTANT) {
            int64_t *size = &reader->body->block_sizes[operands[i].number];
            *size = *size == 0 ? operands[1 - i].number : *size;
        }
    }
}

static void read_operands(struct reader *reader, struct token operation, const char *end,
                          struct value operands[2])
{
    bool is_known = is_one_of(operation, derivations) || is_one_of(operation, reads) ||
                    is_one_of(operation, writes) || is_one_of(operation, passers);
    struct token carried = {0}; /* in a loop's `%carried = %initial` */
    size_t count = 0;
    for (struct token name = next_name(operation.text, end); name.text;
         name = next_name(name.text + name.length, end)) {
        if (starts_with(name.text + name.length, " = ")) {
            carried = name;
            continue;
        }
        struct value value = find(reader, name);
        if (is_of_argument(value)) {
            reader->body->uses[value.number].is_used = true;
            reader->body->uses[value.number].may_be_written |= !is_known;
            reader->is_in_loop[value.number] |= carried.text != NULL;
        }
        if (carried.text) {
            define(reader, carried,
                   (struct value){is_of_argument(value) ? FROM_LOOP : FROM_NOWHERE, value.number});
            carried = (struct token){0};
        }
        if (count < 2) {
            operands[count++] = value;
        }
    }
}

static int64_t small_number_at(const char *text)
{
    long long number = strtoll(text, NULL, 10);
    return number > 0 && number <= INT32_MAX ? number : 0;
}

static struct value result_of(struct reader *reader, struct token operation, struct value operand)
{
    const char *rest = operation.text + operation.length;
    if (token_is(operation, "tt.get_program_id") && rest[0] == ' ' && rest[1] >= 'x' &&
        rest[1] <= 'z') {
        return (struct value){FROM_PLACE, rest[1] - 'x'};
    }
    if (token_is(operation, "arith.constant") && rest[0] == ' ') {
        return (struct value){FROM_CONSTANT, small_number_at(rest)};
    }
    if (token_is(operation, "tt.make_range") && starts_with(rest, " {end = ")) {
        reader->body->range_sizes |= (uint32_t)small_number_at(rest + strlen(" {end = "));
    }
    return is_one_of(operation, derivations) ? operand : (struct value){0};
}

static void read_line(struct reader *reader, const char *line, const char *end)
{
    struct token result = line[0] == '%' ? ir_value_at(line + 1) : (struct token){0};
    const char *equals = result.text ? memmem(line, (size_t)(end - line), " = ", 3) : NULL;
    const char *start = equals ? equals + 3 : line;
    struct token operation = ir_value_at(start + (start[0] == '"'));
    struct value operands[2] = {0};
    reader->body->is_whole |= token_is(operation, "tt.return");
    read_operands(reader, operation, end, operands);
    note_access(reader, operation, operands);
    if (result.text) {
        define(reader, result, result_of(reader, operation, operands[0]));
    }
}

static void read_lines(struct reader *reader)
{
    const char *line = reader->function->body;
    line += strcspn(line, "\r\n");
    while (*(line += strspn(line, " \t\r\n")) != '\0' && !starts_with(line, "tt.func")) {
        const char *end = line + strcspn(line, "\r\n");
        read_line(reader, line, end);
        line = end;
    }
}

tc_status ir_read_body(const char *source, const struct ir_function *function, struct ir_body *body)
{
    *body = (struct ir_body){.knows_grid_size = strstr(source, "tt.get_num_programs") != NULL};
    static const char *const places[GRID_AXES] = {"tt.get_program_id x", "tt.get_program_id y",
                                                  "tt.get_program_id z"};
    for (int axis = 0; axis < GRID_AXES; axis++) {
        body->grid_axis_count = strstr(source, places[axis]) ? axis + 1 : body->grid_axis_count;
    }
    struct reader reader = {function, body, .values = json_object()};
    for (size_t i = 0; i < function->count; i++) {
        define(&reader, function->arguments[i].value, (struct value){FROM_ARGUMENT, (int64_t)i});
    }
    read_lines(&reader);

    /* A loop may swap the pointers that it carries. */
    for (size_t i = 0; i < function->count; i++) {
        body->uses[i].may_be_written |= body->uses[i].is_written || reader.writes_anywhere ||
                                        (reader.writes_through_loop && reader.is_in_loop[i]);
    }
    json_decref(reader.values);
    return reader.has_failed ? fail_no_memory() : TC_OK;
}
