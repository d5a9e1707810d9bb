/* The real exports that write_cache.py has added, each with its first case. */
#ifndef TEST_GPU_FFI_EXPORTS_H
#define TEST_GPU_FFI_EXPORTS_H

#include "abi/ffi/objects.h"
#include "gpu/support/case.h"

struct real_export {
    const char *name;
    const char *function;
    /* A digit is that argument of the case. Else n is none, f false, e 1e-5 and t (none, none). */
    const char *values;
    bool is_from_tvm;
};

enum { EXPORT_COUNT = 6 };
extern const struct real_export exports[EXPORT_COUNT];

struct export_call {
    const struct real_export *real;
    struct saved_case *saved;
    tc_cache *cache;
    const tc_entry *entry;
    tc_arg args[MAX_CASE_ARGS]; /* they point to the case's tensors, which have no memory yet */

    int (*function)(void *self, const struct ffi_value *values, int32_t count,
                    struct ffi_value *result);
    struct ffi_value values[MAX_CASE_ARGS];
    int32_t value_count;
};

struct export_call *open_export(const struct real_export *real);

/* Has the real tvm-ffi load a copy of the library, and sets the last three fields. */
void load_directly(struct export_call *call, tc_stream stream);

/* Returns the message of its error, or NULL. */
const char *call_directly(const struct export_call *call);

#endif
