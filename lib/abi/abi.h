/* The ways in which a binary can be called. A new one is a file and a row in abi.c. */
#ifndef TC_ABI_ABI_H
#define TC_ABI_ABI_H

#include "abi/binary.h"
#include "abi/findings.h"

struct load_request {
    const tc_entry *entry;
    const struct device *device; /* with its context current; NULL for a host kernel */
    struct binary *binary;       /* verified; the ABI may patch these bytes */
    bool copy_if_noexec;
    struct arena *arena; /* lasts as long as the kernel */
};

struct abi {
    const char *name;
    bool loads_one_at_a_time; /* nearly all of a load is spent under the driver's lock */

    bool (*recognises)(const struct bytes *file);

    /*
     * Given an entry with a signature, sets its launch description, CPU and target from the file
     * and from `launch`, which may be NULL. The target stays as it is if the file names none. It
     * renames the entry's ABI if release 0.1 has this one, and yet could not load the entry.
     */
    tc_status (*describe)(tc_entry *entry, const struct bytes *file, const char *launch);

    /* For an entry on record. NULL unless `describe` refuses some that release 0.1 stored. */
    tc_status (*check_stored)(const tc_entry *entry, const struct bytes *file);

    /* Refuses host code that would harm the process. NULL if there is never any. */
    tc_status (*check_host_code)(const struct bytes *file);

    /* For an entry that has been described. NULL if the launches are hidden in the code. */
    tc_status (*imply)(const struct bytes *file, struct findings *findings);

    tc_status (*load)(const struct load_request *request, const void **state);

    /* The frame has been checked, and the device's context is current. Must not allocate. */
    tc_status (*launch)(const void *state, const struct frame *frame);

    /* The same, if every launch is ours to make. Else NULL. */
    tc_status (*launch_into)(const void *state, const struct frame *frame,
                             const struct gpu_queue *queue);

    /* NULL unless that depends on what was loaded. */
    bool (*can_launch_into)(const void *state);
};

extern const struct abi call_abi;
extern const struct abi cubin_abi;
extern const struct abi ffi_abi;
extern const struct abi program_abi;

/* The same as call_abi, cubin_abi and ffi_abi, for the entries that release 0.1 must pass over. */
extern const struct abi function_abi;
extern const struct abi module_abi;
extern const struct abi ffi_function_abi;

/* Fails with TC_ERROR_UNSUPPORTED. */
tc_status abi_find(const char *name, const struct abi **abi);

/* The ABI that a file follows, or NULL. `launch` may be NULL, and decides only for a library. */
const struct abi *abi_choose(const struct bytes *file, const char *launch);

/* Describes the entry by the ABI that its binary follows. */
tc_status abi_describe(tc_entry *entry, const struct bytes *file, const char *launch);

/* Describes a copy of an entry on record as that one is described, so that it keeps its id. */
tc_status abi_describe_copy(tc_entry *copy, const tc_entry *stored, const struct bytes *file);

/* Finds what `load` would refuse in the binary itself, and runs none of it. */
tc_status abi_check(const struct abi *abi, const tc_entry *entry, const struct binary *binary);

#endif
