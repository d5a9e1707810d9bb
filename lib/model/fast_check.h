/*
 * The launch path's check: a signature compiled, for one device, into a flat list of comparisons.
 * It accepts the usual call, with the frame that match_arguments would give, and explains nothing.
 * What it declines, be it wrong or merely unusual, is for match_arguments to judge.
 */
#ifndef TC_MODEL_FAST_CHECK_H
#define TC_MODEL_FAST_CHECK_H

#include "model/signature.h"

struct fast_check;

tc_status fast_check_make(const struct signature *signature, tc_device device, struct arena *arena,
                          const struct fast_check **plan);

bool fast_check_accepts(const struct fast_check *plan, const tc_arg *args, size_t nargs,
                        struct frame *frame);

#endif
