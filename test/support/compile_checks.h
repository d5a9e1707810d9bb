/* Holding our declarations against someone else's headers, with the compiler as the judge. */
#ifndef TEST_SUPPORT_COMPILE_CHECKS_H
#define TEST_SUPPORT_COMPILE_CHECKS_H

#include <stddef.h>

/* Two constant expressions of C. */
struct equality {
    const char *ours;
    const char *theirs;
};

/* The offsets of a field of our struct and of theirs. */
#define SAME_OFFSET(our_type, our_field, their_type, their_field)                                  \
    {                                                                                              \
        "offsetof(" our_type ", " our_field ")", "offsetof(" their_type ", " their_field ")"       \
    }

/* C that compiles only if all hold. */
const char *static_assertions(const struct equality *equalities, size_t count);

/* `source` may include the library's headers, and those under `headers`. */
void assert_compiles(const char *headers, const char *source);

#endif
