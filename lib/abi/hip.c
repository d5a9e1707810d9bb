#include "abi/hip.h"

#include <string.h>

#include "base/elf.h"
#include "base/text.h"

/* A wrapper of one of ROCm's libraries has no device code, but its imports give it away. */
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

static bool imports_from_rocm(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF && is_rocm_function(elf_symbol_name(elf, symbol))) {
            return true;
        }
    }
    return false;
}

/* TVM keeps the code object in an array, and leaves all calls to its own runtime. */
static bool embeds_code_object(const struct elf *elf)
{
    return elf_find_export(elf, "__tvm_ffi__library_bin") &&
           memmem(elf->data, elf->size, HIP_TRIPLE, strlen(HIP_TRIPLE));
}

bool hip_recognises(const struct bytes *file)
{
    struct elf elf;
    return elf_parse(file, &elf) == TC_OK &&
           (elf.header->e_machine == EM_AMDGPU || elf_find_section(&elf, ".hip_fatbin").data ||
            imports_from_rocm(&elf) || embeds_code_object(&elf));
}
