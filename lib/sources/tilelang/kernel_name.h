#ifndef TC_SOURCES_TILELANG_KERNEL_NAME_H
#define TC_SOURCES_TILELANG_KERNEL_NAME_H

#include "model/lexer.h"

/*
 * The function F whose source this is, going by its tvm_ffi entry point or else by its kernels:
 * F_kernel, F_kernel_1 and so on. The length is 0 if the source does not say.
 */
struct token kernel_name_of(const char *source);

#endif
