#include "base/cubin.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define KERNEL_INFO ".nv.info."
#define KERNEL_SHARED ".nv.shared."

/* CUDA 13 writes ABI version 8, which moved the architecture up by a byte. */
enum { NEW_ABI_VERSION = 8, OLD_FLAG_ARCH_SPECIFIC = 0x800 };

enum { FORMAT_SIZED = 4, RESERVED_SHARED_BYTES = 1024 };

enum {
    ATTRIBUTE_MAX_BLOCK = 0x05,
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
    ATTRIBUTE_PARAM = 0x17,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_CLUSTER = 0x3d,
    ATTRIBUTE_LARGE_PARAM = 0x45
};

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

/* It reads no cubin twice, and stops at one that is unsound, so that the time is linear. */
tc_status cubin_search(struct elf_section data, gpu_image_visitor visit, void *context)
{
    enum { STEP = alignof(Elf64_Ehdr) };
    size_t offset = -(uintptr_t)data.data % STEP;
    while (offset + sizeof(Elf64_Ehdr) <= data.size) {
        const struct bytes rest = {(char *)data.data + offset, data.size - offset};
        const Elf64_Ehdr *header = (const void *)rest.data;
        size_t length = fatbin_length(&rest);
        if (elf_has_magic(&rest) && header->e_machine == EM_CUDA) {
            struct elf cubin;
            if (elf_parse(&rest, &cubin) != TC_OK) {
                break;
            }
            TRY(visit(cubin_image(&cubin), context));
            length = elf_extent(&cubin);
        }
        offset += length > STEP ? length / STEP * STEP : STEP;
    }
    return TC_OK;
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
                            struct cubin_kernel *kernel)
{
    struct param_attribute param;
    if (attribute.size < sizeof param) {
        return fail(TC_ERROR_CORRUPT, "the cubin's record of a kernel's parameter is damaged");
    }
    memcpy(&param, data, sizeof param);
    if (param.ordinal >= CUBIN_MAX_PARAMS) {
        return fail(TC_ERROR_UNSUPPORTED, "a kernel has over %d parameters", CUBIN_MAX_PARAMS);
    }
    kernel->param_sizes[param.ordinal] =
        attribute.kind == ATTRIBUTE_PARAM ? param.packed_size >> 18 : param.packed_size & 0xffff;
    if (param.ordinal >= kernel->param_count) {
        kernel->param_count = param.ordinal + 1U;
    }
    return TC_OK;
}

struct reading {
    struct elf_section symbols; /* as bytes, since they may be misaligned */
    struct elf_section symbol_names;
    const char *name;
    struct cubin_kernel *kernel;
};

static bool is_kernels_symbol(const struct reading *reading, size_t index)
{
    Elf64_Sym symbol;
    if (index >= reading->symbols.size / sizeof symbol) {
        return false;
    }
    memcpy(&symbol, reading->symbols.data + index * sizeof symbol, sizeof symbol);
    size_t size = strlen(reading->name) + 1;
    return symbol.st_name + size <= reading->symbol_names.size &&
           memcmp(reading->symbol_names.data + symbol.st_name, reading->name, size) == 0;
}

/* The count is in the file's own table, beside the number of the kernel's symbol. */
static void take_registers(const struct reading *reading, const uint32_t words[3])
{
    if (is_kernels_symbol(reading, words[0])) {
        reading->kernel->registers = words[1];
    }
}

static tc_status take_attribute(const struct reading *reading, struct attribute attribute,
                                const char *data)
{
    struct cubin_kernel *kernel = reading->kernel;
    uint32_t words[3] = {0};
    memcpy(words, data, attribute.size < sizeof words ? attribute.size : sizeof words);
    switch (attribute.kind) {
    case ATTRIBUTE_PARAM:
    case ATTRIBUTE_LARGE_PARAM:
        return take_param(attribute, data, kernel);
    case ATTRIBUTE_MAX_BLOCK:
        memcpy(kernel->max_block, words, sizeof words);
        break;
    case ATTRIBUTE_REQUIRED_BLOCK:
        memcpy(kernel->required_block, words, sizeof words);
        break;
    case ATTRIBUTE_CLUSTER:
        memcpy(kernel->cluster, words, sizeof words);
        break;
    case ATTRIBUTE_REGISTERS:
        take_registers(reading, words);
        break;
    default:
        break;
    }
    return TC_OK;
}

static tc_status read_attributes(const struct reading *reading, struct elf_section info)
{
    size_t offset = 0;
    while (info.size - offset >= sizeof(struct attribute)) {
        struct attribute attribute;
        memcpy(&attribute, info.data + offset, sizeof attribute);
        offset += sizeof attribute;
        if (attribute.format != FORMAT_SIZED) {
            continue;
        }
        if (attribute.size > info.size - offset) {
            return fail(TC_ERROR_CORRUPT, "the cubin's record of a kernel is cut short");
        }
        TRY(take_attribute(reading, attribute, info.data + offset));
        offset += attribute.size;
    }
    return TC_OK;
}

/* The section count if there is none. */
static size_t find_kernel_section(const struct elf *elf, const char *prefix, const char *kernel)
{
    size_t index = 0;
    for (; index < elf->header->e_shnum; index++) {
        const char *section = elf_section_name(elf, index);
        if (starts_with(section, prefix) && same_text(section + strlen(prefix), kernel)) {
            break;
        }
    }
    return index;
}

/* From Hopper on, the section also counts what the driver reserves, which is beside the limit. */
static uint64_t static_shared_bytes(const struct elf *elf, const char *kernel)
{
    size_t index = find_kernel_section(elf, KERNEL_SHARED, kernel);
    uint64_t size = index < elf->header->e_shnum ? elf->sections[index].sh_size : 0;
    uint64_t reserved = cubin_image(elf).arch >= 90 ? RESERVED_SHARED_BYTES : 0;
    return size > reserved ? size - reserved : 0;
}

tc_status cubin_read_kernel(const struct elf *elf, const char *name, struct cubin_kernel *kernel)
{
    size_t info = find_kernel_section(elf, KERNEL_INFO, name);
    if (info == elf->header->e_shnum) {
        return TC_ERROR_NO_MATCH;
    }
    *kernel = (struct cubin_kernel){.static_shared_bytes = static_shared_bytes(elf, name)};
    const struct reading reading = {elf_find_section(elf, ".symtab"),
                                    elf_find_section(elf, ".strtab"), name, kernel};
    TRY(read_attributes(&reading, elf_find_section(elf, elf_section_name(elf, info))));
    return read_attributes(&reading, elf_find_section(elf, ".nv.info"));
}
