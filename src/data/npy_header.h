/* The header of NumPy's .npy format: a Python dictionary that describes the data after it. */
#ifndef TOOL_DATA_NPY_HEADER_H
#define TOOL_DATA_NPY_HEADER_H

#include "array.h"
#include "base/text.h"

struct npy_header {
    struct array array; /* its dtype and shape */
    enum array_order order;
    bool is_big_endian;
};

/* Whether NumPy itself has this dtype. */
bool npy_has_dtype(tc_dtype dtype);

/* Elements of one or two opaque bytes, which is how bf16 and fp8 get saved, are u8 and u16. */
tc_status npy_header_parse(const char *text, struct npy_header *header);

/* For a row-major array of a dtype that NumPy has. */
void npy_header_print(const struct array *array, struct text *text);

#endif
