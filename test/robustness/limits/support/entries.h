/* Single entries of the fixtures, copied and given stand-ins for their binaries. */
#ifndef TEST_LIMITS_SUPPORT_ENTRIES_H
#define TEST_LIMITS_SUPPORT_ENTRIES_H

/* Each returns the entry's directory, which has no manifest. */
const char *copy_cython_entry(void);
const char *copy_tvm_ffi_entry(void);
const char *copy_triton_entry(void);

#endif
