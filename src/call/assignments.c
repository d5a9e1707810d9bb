#include "assignments.h"

#include <search.h>
#include <string.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/number.h"

tc_status assignments_add(struct assignments *assignments, struct command *command,
                          const char *word)
{
    size_t length = word_length(word);
    if (length == 0 || word[length] != '=' || word[length + 1] == '\0') {
        return fail_usage(command, "'%s' is not of the form NAME=VALUE, such as x=x.npy or n=128",
                          word);
    }
    const char *name = format("%.*s", (int)length, word);
    if (assignments_find(assignments, name)) {
        return fail_usage(command, "%s is given twice; keep one", name);
    }
    assignments->items = grow(assignments->items, assignments->count, sizeof *assignments->items);
    assignments->items[assignments->count++] =
        (struct assignment){.name = name, .value = word + length + 1};
    return TC_OK;
}

tc_status assignments_from_operands(struct assignments *assignments, struct command *command)
{
    for (size_t i = 1; i < command->operand_count; i++) {
        TRY(assignments_add(assignments, command, command->operands[i]));
    }
    return TC_OK;
}

struct assignment *assignments_find(const struct assignments *assignments, const char *name)
{
    for (size_t i = 0; i < assignments->count; i++) {
        if (same_text(assignments->items[i].name, name)) {
            return &assignments->items[i];
        }
    }
    return NULL;
}

bool value_is_made_up(const char *value)
{
    return same_text(value, "random") || starts_with(value, "random:") ||
           same_text(value, "zeros") || starts_with(value, "zeros:");
}

static tc_status refuse(const struct assignment *assignment, const char *wanted)
{
    return fail(TC_ERROR_ARGUMENT, "%s is '%s'; give %s", assignment->name, assignment->value,
                wanted);
}

tc_status assignment_integer(const struct assignment *assignment, tc_dtype dtype, int64_t *value)
{
    const char *text = assignment->value;
    if (dtype.code == DTYPE_BOOL) {
        *value = same_text(text, "true") || same_text(text, "1");
        bool is_false = same_text(text, "false") || same_text(text, "0");
        return *value || is_false ? TC_OK : refuse(assignment, "true or false");
    }
    bool is_valid;
    if (same_dtype(dtype, TC_U64)) {
        uint64_t bits;
        is_valid = parse_unsigned(text, &bits);
        *value = (int64_t)bits;
    } else {
        is_valid = parse_integer(text, value);
    }
    return is_valid ? TC_OK
                    : refuse(assignment, format("a whole number that fits %s", dtype_text(dtype)));
}

tc_status assignment_real(const struct assignment *assignment, double *value)
{
    return parse_real(assignment->value, value) ? TC_OK
                                                : refuse(assignment, "a number, such as 0.5");
}

static int compare_values(const void *a, const void *b)
{
    return strcmp(((const struct assignment *)a)->value, ((const struct assignment *)b)->value);
}

/* Thousands of shapes may name the same file, so each is read once and kept. */
static tc_status read_file(struct assignment *assignment)
{
    static void *known;
    const struct assignment *const *found = tfind(assignment, &known, compare_values);
    if (found) {
        assignment->file = (*found)->file;
        return TC_OK;
    }
    struct npy_file *file = allocate(1, sizeof *file);
    TRY(npy_read(assignment->value, file));
    assignment->file = file;
    struct assignment *kept = allocate(1, sizeof *kept);
    *kept = *assignment;
    return tsearch(kept, &known, compare_values) ? TC_OK : fail_no_memory();
}

tc_status assignment_array(struct assignment *assignment, const struct array **array)
{
    tc_status status = assignment->file ? TC_OK : read_file(assignment);
    *array = status == TC_OK ? &assignment->file->array : NULL;
    return status;
}
