/* Knows code for AMD GPUs, which has none of CUDA's marks and so could pass for a host kernel. */
#ifndef TC_ABI_HIP_H
#define TC_ABI_HIP_H

#include "base/os.h"

#define HIP_REFUSAL                                                                                \
    "it is built for an AMD GPU with HIP, and libtilecache launches only through CUDA; compile "   \
    "it for an NVIDIA GPU"

/* What precedes the architecture, such as gfx90a, in the name of a code object. */
#define HIP_TRIPLE "amdgcn-amd-amdhsa--"

bool hip_recognises(const struct bytes *file);

#endif
