/* What TileLang's sources imply for a call. `source` is the device source, and then the host's. */
#ifndef TC_SOURCES_TILELANG_IMPLY_H
#define TC_SOURCES_TILELANG_IMPLY_H

#include "abi/findings.h"

/* The producer's `imply`. */
tc_status tilelang_imply(const struct bytes *binary, const char *source, struct findings *findings);

/* Its parts: the launches of each backend, and how the kernels address each tensor. */
tc_status imply_tvm_ffi_launches(const struct bytes *binary, const char *source,
                                 struct findings *findings);
void imply_cython_launches(const char *source, struct findings *findings);
void imply_accesses(const char *source, struct findings *findings);

/* Host code that works out a product in 32 bits goes wrong if that overflows. */
void imply_product_fits(const char *product, struct findings *findings);

#endif
