/* What PTX says of itself. The text ends with a terminator, and only its outline is read. */
#ifndef TC_BASE_PTX_H
#define TC_BASE_PTX_H

#include "base/cubin.h"

/* Whether the text starts as PTX must. */
bool is_ptx(const char *text);

/* Also finds out whether the text has been cut short. */
tc_status ptx_read_target(const char *text, struct gpu_image *image);

/* The name of the first kernel in `text`, which can be searched in turn; NULL if there is none. */
const char *ptx_next_kernel(const char *text, size_t *length);

/* As cubin_read_kernel. Registers and static shared memory are not known until it is compiled. */
tc_status ptx_read_kernel(const char *text, const char *name, struct cubin_kernel *kernel);

#endif
