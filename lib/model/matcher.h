/* What the two halves of matching share: taking the arguments, and checking them. */
#ifndef TC_MODEL_MATCHER_H
#define TC_MODEL_MATCHER_H

#include "model/binding.h"
#include "model/match.h"

struct matcher {
    const struct match_request *request;
    struct binding binding;
    const tc_arg *workspace; /* or NULL */
};

/* Yields the verdict. The message's arguments are evaluated only if an explanation is wanted. */
#define misfit(matcher, verdict, ...)                                                              \
    ((matcher)->request->explain ? (error_set(__VA_ARGS__), (verdict)) : (verdict))

/* Checks what each argument is on its own, and gives every word of the frame its value. */
enum verdict matcher_take_arguments(struct matcher *matcher, enum idle_strides idle_strides);

static inline bool matcher_checks_memory(const struct matcher *matcher)
{
    return matcher->request->purpose <= MATCH_CHOOSE;
}

#endif
