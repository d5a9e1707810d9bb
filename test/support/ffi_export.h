/* Stand-ins for libraries that export through tvm-ffi, and launch for themselves. */
#ifndef TEST_SUPPORT_FFI_EXPORT_H
#define TEST_SUPPORT_FFI_EXPORT_H

/* In a body, this puts a fat binary for sm_90a, or for sm_75, in the section of that name. */
#define FATBIN_90A(section) FATBIN_IN(section, "90, 0, 0, 0x100000")
#define FATBIN_75(section) FATBIN_IN(section, "75, 0, 0, 0")
#define FATBIN_IN(section, target)                                                                 \
    "__asm__(\".pushsection " section ", \\\"a\\\"; .long 0xba55ed50, 0x100001, 48, 0, "           \
    "0x1010002, 48, 0, 0, 0, 0, 0, " target ", 0; .popsection\");"

/*
 * Compiles a library with these flags, and returns its path. It exports the function `name`, whose
 * body has `args`, `count` and `result`, and may use what the top of ffi_export.c declares.
 */
const char *ffi_export(const char *name, const char *body, const char *flags);

/* An object file like CuTe DSL's. Its `func` takes a tensor, and calls that runtime with its data.
 */
const char *cute_object(void);

#endif
