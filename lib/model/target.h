/* What an entry's code runs on. */
#ifndef TC_MODEL_TARGET_H
#define TC_MODEL_TARGET_H

#include "base/arch.h"
#include "base/fatbin.h"
#include "base/text.h"

enum { MAX_TARGET_IMAGES = 48, LEAST_SHARED_MEMORY = 48 * 1024 };

struct target {
    size_t image_count; /* 0 for a host kernel */
    struct gpu_image images[MAX_TARGET_IMAGES];
};

static inline bool target_is_host(const struct target *target)
{
    return target->image_count == 0;
}

/* All of a target's images are for one vendor. */
static inline bool target_is_amd(const struct target *target)
{
    return !target_is_host(target) && arch_is_amd(target->images[0].arch);
}

/* Where its tensors must be. The second takes a target as it is printed. */
static inline int32_t target_device_type(const struct target *target)
{
    return arch_device_type(target_is_host(target) ? 0 : target->images[0].arch);
}

int32_t target_text_device_type(const char *text);

static inline bool target_text_is_amd(const char *text)
{
    return target_text_device_type(text) == TC_DEVICE_ROCM;
}

/* "host", or a list such as "sm_90a,compute_80" or "gfx942". Bad text is TC_ERROR_ARGUMENT. */
tc_status target_parse(const char *text, struct target *target);

/* One architecture, as a GPU has: "sm_90" gives 90, and "host" 0. */
tc_status target_parse_arch(const char *text, int *arch);

/* A gpu_image_visitor that collects into a `struct target`, sorted and without repeats. */
tc_status target_add_image(struct gpu_image image, void *target);

const char *target_print(const struct target *target, struct arena *arena);

/* The bytes of shared memory that one block may have; 0 if that is not known. */
int arch_max_shared_memory(int arch);

/* 0 if it cannot run on that architecture; otherwise higher the closer it was built for it. */
int target_affinity(const struct target *target, int arch);

/* Narrows `target` to what `other` also runs on. False if no list of images can say that. */
bool target_intersect(struct target *target, const struct target *other);

#endif
