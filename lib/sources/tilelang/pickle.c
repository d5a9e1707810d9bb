#include "sources/tilelang/pickle.h"

#include "base/text.h"

enum opcode {
    OP_MARK = 0x28,
    OP_EMPTY_TUPLE = 0x29,
    OP_STOP = 0x2e,
    OP_BININT = 0x4a,
    OP_BININT1 = 0x4b,
    OP_BININT2 = 0x4d,
    OP_NONE = 0x4e,
    OP_REDUCE = 0x52,
    OP_BINUNICODE = 0x58,
    OP_EMPTY_LIST = 0x5d,
    OP_APPEND = 0x61,
    OP_BUILD = 0x62,
    OP_APPENDS = 0x65,
    OP_BINGET = 0x68,
    OP_LONG_BINGET = 0x6a,
    OP_SETITEM = 0x73,
    OP_TUPLE = 0x74,
    OP_SETITEMS = 0x75,
    OP_EMPTY_DICT = 0x7d,
    OP_PROTO = 0x80,
    OP_NEWOBJ = 0x81,
    OP_TUPLE1 = 0x85,
    OP_TUPLE2 = 0x86,
    OP_TUPLE3 = 0x87,
    OP_NEWTRUE = 0x88,
    OP_NEWFALSE = 0x89,
    OP_LONG1 = 0x8a,
    OP_SHORT_BINUNICODE = 0x8c,
    OP_STACK_GLOBAL = 0x93,
    OP_MEMOIZE = 0x94,
    OP_FRAME = 0x95
};

enum { MAX_STACK = 1024, MAX_STEPS = 200000 };

/* Each step returns false if the pickle is malformed or memory runs out. */
struct pickle_machine {
    const unsigned char *next;
    const unsigned char *end;
    struct arena *arena;
    struct pickle_value memo;
    struct pickle_value *stack[MAX_STACK]; /* NULL is a mark */
    size_t depth;
};

static bool take_number(struct pickle_machine *machine, size_t size, uint64_t *number)
{
    if (size > sizeof *number || size > (size_t)(machine->end - machine->next)) {
        return false;
    }
    *number = 0;
    for (size_t i = 0; i < size; i++) {
        *number |= (uint64_t)*machine->next++ << 8 * i;
    }
    return true;
}

static bool push(struct pickle_machine *machine, struct pickle_value *value)
{
    if (machine->depth == MAX_STACK) {
        return false;
    }
    machine->stack[machine->depth++] = value;
    return true;
}

static bool push_new(struct pickle_machine *machine, struct pickle_value value)
{
    struct pickle_value *copy = arena_copy(machine->arena, &value, 1, sizeof value);
    return copy && push(machine, copy);
}

/* The value with `above` others over it. NULL if there is none, or it is a mark. */
static struct pickle_value *peek(const struct pickle_machine *machine, size_t above)
{
    return above < machine->depth ? machine->stack[machine->depth - 1 - above] : NULL;
}

static bool append(struct pickle_machine *machine, struct pickle_value *list,
                   struct pickle_value *item)
{
    struct pickle_value **items =
        arena_grow(machine->arena, list->items, list->count, sizeof(struct pickle_value *));
    if (!items || !item) {
        return false;
    }
    items[list->count++] = item;
    list->items = items;
    return true;
}

static bool pop_into(struct pickle_machine *machine, size_t count, struct pickle_value *list)
{
    for (size_t above = count; above-- > 0;) {
        if (!append(machine, list, peek(machine, above))) {
            return false;
        }
    }
    machine->depth -= count;
    return true;
}

/* Removes the latest mark, and counts the values over it. */
static bool drop_mark(struct pickle_machine *machine, size_t *count)
{
    *count = 0;
    while (peek(machine, *count)) {
        ++*count;
    }
    if (*count == machine->depth) {
        return false;
    }
    machine->depth--;
    for (size_t i = machine->depth - *count; i < machine->depth; i++) {
        machine->stack[i] = machine->stack[i + 1];
    }
    return true;
}

static bool combine(struct pickle_machine *machine, enum pickle_kind kind, size_t count)
{
    struct pickle_value value = {.kind = kind};
    return pop_into(machine, count, &value) && push_new(machine, value);
}

static bool extend(struct pickle_machine *machine, enum pickle_kind kind, size_t count)
{
    struct pickle_value *container = peek(machine, count);
    return container && container->kind == kind && pop_into(machine, count, container);
}

static bool push_integer(struct pickle_machine *machine, size_t size, bool is_signed)
{
    uint64_t bits;
    if (!take_number(machine, size, &bits)) {
        return false;
    }
    if (is_signed && size > 0 && size < sizeof bits && bits >> (8 * size - 1)) {
        bits |= UINT64_MAX << 8 * size;
    }
    return push_new(machine, (struct pickle_value){PICKLE_INTEGER, .integer = (int64_t)bits});
}

static bool push_string(struct pickle_machine *machine, size_t length_size)
{
    uint64_t length;
    if (!take_number(machine, length_size, &length) ||
        length > (uint64_t)(machine->end - machine->next)) {
        return false;
    }
    const char *text = arena_substring(machine->arena, (const char *)machine->next, length);
    machine->next += length;
    return text && push_new(machine, (struct pickle_value){PICKLE_STRING, .text = text});
}

static bool push_global(struct pickle_machine *machine)
{
    const struct pickle_value *name = peek(machine, 0);
    if (!name || name->kind != PICKLE_STRING || !peek(machine, 1)) {
        return false;
    }
    machine->depth -= 2;
    return push_new(machine, (struct pickle_value){PICKLE_GLOBAL, .text = name->text});
}

static bool push_memoised(struct pickle_machine *machine, size_t index_size)
{
    uint64_t index;
    return take_number(machine, index_size, &index) && index < machine->memo.count &&
           push(machine, machine->memo.items[index]);
}

static bool build(struct pickle_machine *machine)
{
    struct pickle_value *object = peek(machine, 1);
    if (!object || object->kind != PICKLE_OBJECT || !peek(machine, 0)) {
        return false;
    }
    object->state = machine->stack[--machine->depth];
    return true;
}

static bool execute(struct pickle_machine *machine, int opcode, bool *is_known)
{
    uint64_t number;
    size_t count;
    switch (opcode) {
    case OP_PROTO:
        return take_number(machine, 1, &number);
    case OP_FRAME:
        return take_number(machine, 8, &number);
    case OP_MARK:
        return push(machine, NULL);
    case OP_MEMOIZE:
        return append(machine, &machine->memo, peek(machine, 0));
    case OP_BINGET:
        return push_memoised(machine, 1);
    case OP_LONG_BINGET:
        return push_memoised(machine, 4);
    case OP_NONE:
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return combine(machine, PICKLE_OTHER, 0);
    case OP_BININT1:
        return push_integer(machine, 1, false);
    case OP_BININT2:
        return push_integer(machine, 2, false);
    case OP_BININT:
        return push_integer(machine, 4, true);
    case OP_LONG1:
        return take_number(machine, 1, &number) && push_integer(machine, number, true);
    case OP_SHORT_BINUNICODE:
        return push_string(machine, 1);
    case OP_BINUNICODE:
        return push_string(machine, 4);
    case OP_EMPTY_LIST:
    case OP_EMPTY_TUPLE:
        return combine(machine, PICKLE_SEQUENCE, 0);
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return combine(machine, PICKLE_SEQUENCE, (size_t)opcode - OP_TUPLE1 + 1);
    case OP_TUPLE:
        return drop_mark(machine, &count) && combine(machine, PICKLE_SEQUENCE, count);
    case OP_APPEND:
        return extend(machine, PICKLE_SEQUENCE, 1);
    case OP_APPENDS:
        return drop_mark(machine, &count) && extend(machine, PICKLE_SEQUENCE, count);
    case OP_EMPTY_DICT:
        return combine(machine, PICKLE_DICT, 0);
    case OP_SETITEM:
        return extend(machine, PICKLE_DICT, 2);
    case OP_SETITEMS:
        return drop_mark(machine, &count) && count % 2 == 0 && extend(machine, PICKLE_DICT, count);
    case OP_STACK_GLOBAL:
        return push_global(machine);
    case OP_NEWOBJ:
    case OP_REDUCE:
        return combine(machine, PICKLE_OBJECT, 2);
    case OP_BUILD:
        return build(machine);
    default:
        *is_known = false;
        return false;
    }
}

tc_status pickle_parse(const struct bytes *file, struct arena *arena,
                       const struct pickle_value **value)
{
    const unsigned char *start = (const unsigned char *)file->data;
    struct pickle_machine machine = {.next = start, .end = start + file->size, .arena = arena};
    if (file->size == 0 || *start != OP_PROTO) {
        return fail(TC_ERROR_CORRUPT, "it is not a pickle");
    }
    for (int steps = 0; machine.next < machine.end; steps++) {
        ptrdiff_t offset = machine.next - start;
        int opcode = *machine.next++;
        bool is_known = true;
        if (steps == MAX_STEPS) {
            return fail(TC_ERROR_UNSUPPORTED, "it has over %d opcodes", MAX_STEPS);
        }
        if (opcode == OP_STOP) {
            *value = peek(&machine, 0);
            return *value ? TC_OK : fail(TC_ERROR_CORRUPT, "it holds no value");
        }
        if (execute(&machine, opcode, &is_known)) {
            continue;
        }
        if (!is_known) {
            return fail(
                TC_ERROR_UNSUPPORTED,
                "pickle opcode 0x%02x, at byte %td, is none that TileLang is known to write",
                (unsigned)opcode, offset);
        }
        if (machine.depth == MAX_STACK) {
            return fail(TC_ERROR_UNSUPPORTED, "it stacks more than %d values", MAX_STACK);
        }
        return arena->failed ? fail_no_memory()
                             : fail(TC_ERROR_CORRUPT, "it is malformed at byte %td", offset);
    }
    return fail(TC_ERROR_CORRUPT, "it is cut short");
}

const struct pickle_value *pickle_attribute(const struct pickle_value *object, const char *name)
{
    const struct pickle_value *state = object->state;
    for (size_t i = 0; state && state->kind == PICKLE_DICT && i + 1 < state->count; i += 2) {
        if (state->items[i]->kind == PICKLE_STRING && same_text(state->items[i]->text, name)) {
            return state->items[i + 1];
        }
    }
    return NULL;
}
