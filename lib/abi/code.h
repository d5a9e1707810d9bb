/*
 * Loaded code, which is shared by content across the whole process and never unloaded.
 *
 * A struct code stands for one binary, however many caches and entries refer to it. Host code is
 * loaded once. Device code is loaded for each GPU, and a code_site holds what belongs to one of
 * them. A library has a second record, and a second copy, where we bind it to our own tvm-ffi.
 */
#ifndef TC_ABI_CODE_H
#define TC_ABI_CODE_H

#include "abi/abi.h"
#include "base/slow_lock.h"

/* What the code has on one device, or on the host. */
struct code_site {
    const struct device *device;
    cu_module module;
    bool has_kernels;    /* library_load_kernels has succeeded there */
    bool is_initialised; /* and so has its init() */
    struct code_site *next;
};

enum code_binding { BOUND_AS_LINKED, BOUND_TO_OUR_FFI };

struct code {
    /* XXH3 can be forged, so code that a signature vouches for is known by its BLAKE2b. */
    struct hash hash;
    bool is_signed;
    enum code_binding binding;

    dev_t file_device; /* of the file that it came from */
    ino_t file_inode;
    bool inode_is_reused; /* other code came from that file, before it was rewritten in place */
    struct code *next_by_hash;
    struct code *next_by_inode;

    struct slow_lock lock; /* guards the rest */
    void *library;         /* from dlopen, or NULL */
    char *loader_name;     /* what the loader called it, before it was named for debuggers */
    void *abi_state;
    struct code_site *sites;
    struct code_site *here; /* the site of the request that holds the lock */
};

/* Finds or makes the record for a binary, and locks it. Different code loads in parallel. */
tc_status code_lock(const struct load_request *request, enum code_binding binding,
                    struct code **code);
void code_unlock(struct code *code);

/* Loads the device code in `image`, unless that has been done. The code must be locked. */
tc_status code_module(struct code *code, const void *image, cu_module *module);

#endif
