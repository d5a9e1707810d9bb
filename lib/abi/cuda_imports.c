#include "abi/cuda_imports.h"

#include <string.h>

#include "abi/hip.h"

/* A capital follows the prefix, which tells cuInit from cuserid, and cublasSgemm from cumsum. */
static bool is_cuda_function(const char *name)
{
    static const char *const prefixes[] = {"cu",    "cuda",   "cublas",   "cudnn",    "cudss",
                                           "cufft", "curand", "cusolver", "cusparse", "cutensor"};
    name += strspn(name, "_");
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++) {
        size_t length = strlen(prefixes[i]);
        if (starts_with(name, prefixes[i]) && name[length] >= 'A' && name[length] <= 'Z') {
            return true;
        }
    }
    return false;
}

bool cuda_is_imported(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF && is_cuda_function(elf_symbol_name(elf, symbol))) {
            return true;
        }
    }
    return false;
}

tc_status cuda_check_target(const struct elf *elf, const struct target *target)
{
    /* If it calls ROCm too, hip_check_target decides. */
    if (target_device_type(target) != TC_DEVICE_CUDA && cuda_is_imported(elf) &&
        !hip_is_imported(elf)) {
        return fail(TC_ERROR_ARGUMENT, "it calls CUDA, but does not say for which NVIDIA GPU; give "
                                       "the target that it serves, such as sm_90");
    }
    return TC_OK;
}
