#include "base/cubin.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define KERNEL_INFO ".nv.info."

/* CUDA 13 writes ABI version 8, which moved the architecture up by a byte. */
enum { NEW_ABI_VERSION = 8, OLD_FLAG_ARCH_SPECIFIC = 0x800 };

enum { FORMAT_SIZED = 4, ATTRIBUTE_PARAM = 0x17, ATTRIBUTE_LARGE_PARAM = 0x45 };

struct attribute {
    uint8_t format;
    uint8_t kind;
    uint16_t size; /* of what follows, if the format is sized */
};

struct param_attribute {
    uint32_t unused;
    uint16_t ordinal;
    uint16_t offset;
    uint32_t packed_size;
};

bool is_cubin(const struct elf *elf)
{
    return elf->header->e_machine == EM_CUDA;
}

/* Only the assembler's own command line, kept in a note, tells sm_100f from sm_100. */
static char suffix_in_note(const struct elf *elf, int arch)
{
    struct elf_section note = elf_find_section(elf, ".note.nv.tkinfo");
    for (const char *suffix = "af"; note.data && *suffix != '\0'; suffix++) {
        char option[32];
        int length = snprintf(option, sizeof option, "-arch sm_%d%c", arch, *suffix);
        if (memmem(note.data, note.size, option, (size_t)length)) {
            return *suffix;
        }
    }
    return '\0';
}

struct gpu_image cubin_image(const struct elf *elf)
{
    uint32_t flags = elf->header->e_flags;
    if (elf->header->e_ident[EI_ABIVERSION] < NEW_ABI_VERSION) {
        return (struct gpu_image){.arch = (int)(flags & 0xff),
                                  .suffix = flags & OLD_FLAG_ARCH_SPECIFIC ? 'a' : '\0'};
    }
    int arch = (int)(flags >> 8 & 0xff);
    return (struct gpu_image){.arch = arch, .suffix = suffix_in_note(elf, arch)};
}

const char *cubin_kernel_name(const struct elf *elf, size_t index)
{
    for (size_t i = 0; i < elf->header->e_shnum; i++) {
        const char *section = elf_section_name(elf, i);
        if (starts_with(section, KERNEL_INFO) && index-- == 0) {
            return section + strlen(KERNEL_INFO);
        }
    }
    return NULL;
}

static tc_status take_param(struct attribute attribute, const char *data,
                            struct cubin_params *params)
{
    struct param_attribute param;
    if (attribute.size < sizeof param) {
        return fail(TC_ERROR_CORRUPT, "the cubin's record of a kernel's parameter is damaged");
    }
    memcpy(&param, data, sizeof param);
    if (param.ordinal >= CUBIN_MAX_PARAMS) {
        return fail(TC_ERROR_UNSUPPORTED, "a kernel has over %d parameters", CUBIN_MAX_PARAMS);
    }
    params->sizes[param.ordinal] =
        attribute.kind == ATTRIBUTE_PARAM ? param.packed_size >> 18 : param.packed_size & 0xffff;
    if (param.ordinal >= params->count) {
        params->count = param.ordinal + 1U;
    }
    return TC_OK;
}

static tc_status read_params(struct elf_section info, struct cubin_params *params)
{
    tc_status status = TC_OK;
    size_t offset = 0;
    while (status == TC_OK && info.size - offset >= sizeof(struct attribute)) {
        struct attribute attribute;
        memcpy(&attribute, info.data + offset, sizeof attribute);
        offset += sizeof attribute;
        if (attribute.format != FORMAT_SIZED) {
            continue;
        }
        if (attribute.size > info.size - offset) {
            return fail(TC_ERROR_CORRUPT, "the cubin's record of a kernel is cut short");
        }
        if (attribute.kind == ATTRIBUTE_PARAM || attribute.kind == ATTRIBUTE_LARGE_PARAM) {
            status = take_param(attribute, info.data + offset, params);
        }
        offset += attribute.size;
    }
    return status;
}

tc_status cubin_kernel_params(const struct elf *elf, const char *kernel,
                              struct cubin_params *params)
{
    *params = (struct cubin_params){0};
    for (size_t i = 0; i < elf->header->e_shnum; i++) {
        const char *section = elf_section_name(elf, i);
        if (starts_with(section, KERNEL_INFO) && same_text(section + strlen(KERNEL_INFO), kernel)) {
            return read_params(elf_find_section(elf, section), params);
        }
    }
    return TC_ERROR_NO_MATCH;
}
