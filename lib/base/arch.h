/*
 * A GPU architecture as one number. NVIDIA's sm_90 is 90. AMD's gfx90a is FIRST_AMD_ARCH + 0x90a,
 * since its digits are hexadecimal. The host is 0.
 */
#ifndef TC_BASE_ARCH_H
#define TC_BASE_ARCH_H

#include <stdbool.h>
#include <stddef.h>

#include <tilecache.h>

enum { FIRST_AMD_ARCH = 0x10000 };

struct arch_name {
    char text[sizeof "sm_-2147483648"];
};

static inline bool arch_is_amd(int arch)
{
    return arch >= FIRST_AMD_ARCH;
}

/* Where the tensors of such a processor are. */
static inline int32_t arch_device_type(int arch)
{
    return arch == 0 ? TC_DEVICE_HOST : arch_is_amd(arch) ? TC_DEVICE_ROCM : TC_DEVICE_CUDA;
}

/* "host", "sm_90" or "gfx90a". */
struct arch_name arch_name(int arch);

/* Takes "gfx90a", and ignores features after it, such as ":xnack-". Gives 0 for anything else. */
int arch_from_amd_name(const char *name, size_t length);

#endif
