/*
 * A signature compiled into a flat list of comparisons, for launching and for choosing. It accepts
 * the usual call, with the frame that match_arguments would give, and explains nothing. What it is
 * unsure of, be it wrong or merely unusual, is for match_arguments to judge.
 */
#ifndef TC_MODEL_FAST_CHECK_H
#define TC_MODEL_FAST_CHECK_H

#include "model/signature.h"

struct fast_check;

enum fast_verdict { FAST_UNSURE, FAST_FITS, FAST_BREAKS_CONSTRAINT };

tc_status fast_check_make(const struct signature *signature, bool on_gpu, struct arena *arena,
                          const struct fast_check **plan);

enum fast_verdict fast_check_run(const struct fast_check *plan, const tc_arg *args, size_t nargs,
                                 struct frame *frame, tc_device device);

/*
 * The same, if `earlier` was sure of these arguments and left that frame. Variants often differ
 * only in their constraints, and then the arguments need not be read again. Otherwise it is unsure.
 */
enum fast_verdict fast_check_rerun(const struct fast_check *plan, const struct fast_check *earlier,
                                   const tc_arg *args, size_t nargs, struct frame *frame);

#endif
