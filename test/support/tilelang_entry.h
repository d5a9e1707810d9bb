/* For tests that put stand-ins for binaries into copies of TileLang's caches. */
#ifndef TEST_SUPPORT_TILELANG_ENTRY_H
#define TEST_SUPPORT_TILELANG_ENTRY_H

/* The sources of libraries that are listed and never run. */
#define STAND_IN_CALL "int call(void) { return -1; }\n"
#define STAND_IN_FFI_MAIN "int __tvm_ffi_main(void) { return -1; }\n"

/* The directory of each entry, with NULL after the last. */
const char **find_tilelang_entries(const char *cache);

/* Makes the manifest beside the file, if there is one, agree with it. */
void record_in_manifest(const char *path);

#endif
