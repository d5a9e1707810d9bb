/* An entry loaded on one device. It never changes once tc_load has returned it. */
#ifndef TC_KERNEL_KERNEL_H
#define TC_KERNEL_KERNEL_H

#include "abi/abi.h"
#include "model/fast_check.h"
#include "model/size_range.h"

struct tc_kernel {
    /* All of tc_launch, for the kind of device that the kernel is on. */
    tc_status (*check_and_launch)(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                                  tc_stream stream);
    const struct fast_check *fast_check; /* the entry's */
    tc_device place;                     /* where its tensors must be */
    tc_status (*launch)(const void *state, const struct frame *frame);
    const void *state;
    const struct device *device; /* NULL on the host */
    bool has_zeroed;
    bool has_extra_steps; /* further checks, clearing or counting: one flag stands for all */
    struct size_range size_range; /* of its signature */
    tc_status (*launch_into)(const void *state, const struct frame *frame,
                             const struct gpu_queue *queue);
    tc_status (*fill)(const struct gpu_fill *fill, tc_stream stream);
    const tc_entry *entry;
    tc_kernel *next_of_entry;
    tc_kernel *next_in_cache;
    struct arena arena; /* holds the kernel */
};

/* Suits a kernel that has just been loaded to its device, and so spares each launch the choice. */
tc_status kernel_plan_launch(tc_kernel *kernel);

/* For an entry that runs on a GPU. */
const struct gpu_runtime *entry_runtime(const tc_entry *entry);

/* NULL unless the entry is loaded there. */
tc_kernel *kernel_find(const tc_entry *entry, int device);

/* The three parts of tc_launch. The last needs the device's context, and counts nothing. */
tc_status kernel_check(const tc_kernel *kernel, const tc_arg *args, size_t nargs,
                       struct frame *frame);
tc_status kernel_check_overlap(const tc_kernel *kernel, const tc_arg *args,
                               const struct frame *frame);
tc_status kernel_run(const tc_kernel *kernel, struct frame *frame, tc_stream stream);

/* The same for any entry of its cache with its id. This looks through all the cache's kernels. */
tc_kernel *kernel_find_by_id(const tc_entry *entry, int device);

#endif
