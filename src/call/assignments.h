/* What the user says about a call, as words of the form NAME=VALUE. */
#ifndef TOOL_CALL_ASSIGNMENTS_H
#define TOOL_CALL_ASSIGNMENTS_H

#include "../cli/command.h"
#include "../data/npy.h"

struct assignment {
    const char *name;
    const char *value;
    const struct npy_file *file; /* what the value names, once it has been read; else NULL */
};

/* Starts zeroed. */
struct assignments {
    struct assignment *items;
    size_t count;
};

/* A word of another form, or a name given twice, is wrong usage. */
tc_status assignments_add(struct assignments *assignments, struct command *command,
                          const char *word);

/* The same for each of the command's operands but the first, which names the kernel. */
tc_status assignments_from_operands(struct assignments *assignments, struct command *command);

/* NULL if there is none. */
struct assignment *assignments_find(const struct assignments *assignments, const char *name);

/* Whether a value is "random" or "zeros", with or without a count, and so names no file. */
bool value_is_made_up(const char *value);

/* Read the value as one kind of thing. What is not of that kind is TC_ERROR_ARGUMENT. */
tc_status assignment_integer(const struct assignment *assignment, tc_dtype dtype, int64_t *value);
tc_status assignment_real(const struct assignment *assignment, double *value);
tc_status assignment_array(struct assignment *assignment, const struct array **array);

#endif
