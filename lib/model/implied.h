/*
 * What an entry's code implies beyond its stated signature: that a grid must fit the GPU, say, or
 * that a tensor needs more alignment. It is worked out from the entry's files, and kept as a JSON
 * object that docs/format.md describes. It is no part of the id, so it can be found later for an
 * entry that was stored without it.
 */
#ifndef TC_MODEL_IMPLIED_H
#define TC_MODEL_IMPLIED_H

#include "model/signature.h"

#define IMPLIED_LIMITS "limits"
#define IMPLIED_SHARED_MEMORY "shared_memory"
#define IMPLIED_ALIGNMENT "alignment"
#define IMPLIED_WIDE "wide"
#define IMPLIED_SMALL "small"
#define IMPLIED_TRUNCATED "truncated"
#define IMPLIED_SEPARATE_OUTPUTS "separate_outputs"
#define IMPLIED_NO_CAPTURE "no_capture"

/* Replaces `signature` with a copy that holds those facts. Bad text is TC_ERROR_ARGUMENT. */
tc_status implied_apply(const char *implied, struct arena *arena,
                        const struct signature **signature);

#endif
