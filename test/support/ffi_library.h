/* Stand-ins for the libraries of TileLang's default backend. */
#ifndef TEST_SUPPORT_FFI_LIBRARY_H
#define TEST_SUPPORT_FFI_LIBRARY_H

/* Lists are separated by spaces. */
struct ffi_module {
    const char *kind;   /* NULL for a library with no module, which is for the host */
    const char *kernel; /* the name of its only one */
    const char *types;  /* of its arguments, as DLPack's code and bits: "3:64 2:32" */
    const char *tags;
    const char *image; /* a path, to source.cu if it is source; NULL for an sm_90a stand-in */
};

/*
 * Compiles a library, and returns its path. `body` is that of its entry point, which has `args`,
 * `count` and `result`, and may use TVM's functions and the helpers at the top of ffi_library.c.
 */
const char *ffi_library(struct ffi_module module, const char *body);

#endif
