#include "abi/hip.h"

#include "base/offload_bundle.h"

static tc_status add_target(const struct fatbin_image *image, void *target)
{
    return target_add_image(image->gpu, target);
}

tc_status hip_add_targets(const char *data, size_t size, struct target *target)
{
    return offload_bundle_visit(data, size, add_target, target);
}

static bool is_rocm_function(const char *name)
{
    static const char *const prefixes[] = {"__hip", "hipblas", "rocblas_", "miopen"};
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++) {
        if (starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return starts_with(name, "hip") && name[3] >= 'A' && name[3] <= 'Z';
}

bool hip_is_imported(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF && is_rocm_function(elf_symbol_name(elf, symbol))) {
            return true;
        }
    }
    return false;
}

tc_status hip_check_target(const struct bytes *file, const struct target *target)
{
    struct elf elf;
    if (!target_is_amd(target) && elf_has_magic(file) && elf_parse(file, &elf) == TC_OK &&
        hip_is_imported(&elf)) {
        return fail(TC_ERROR_ARGUMENT, "it calls ROCm, but does not say for which AMD GPU; give "
                                       "the target that it serves, such as gfx942");
    }
    return TC_OK;
}
