#include "base/elf.h"

#include <stdalign.h>
#include <string.h>

/* Names may overlap, so each walk over a small table could otherwise read the file many times. */
enum { MAX_NAME_BYTES_PER_BYTE = 8 };

static bool holds(const struct elf *elf, uint64_t offset, uint64_t size)
{
    return offset <= elf->size && size <= elf->size - offset;
}

static bool holds_table(const struct elf *elf, uint64_t offset, uint64_t size)
{
    bool may_be_misaligned = elf->header->e_machine == EM_CUDA;
    return (may_be_misaligned || offset % alignof(uint64_t) == 0) && holds(elf, offset, size);
}

static Elf64_Phdr segment_at(const struct elf *elf, size_t index)
{
    Elf64_Phdr segment;
    memcpy(&segment, elf->data + elf->header->e_phoff + index * sizeof segment, sizeof segment);
    return segment;
}

static tc_status fail_bounds(const char *part)
{
    return fail(TC_ERROR_CORRUPT, "%s lies outside the file, which is cut short or damaged", part);
}

static const char *string_at(const struct elf *elf, const elf_section_header *table,
                             uint32_t offset)
{
    if (table->sh_type != SHT_STRTAB || offset >= table->sh_size) {
        return "";
    }
    const char *string = elf->data + table->sh_offset + offset;
    return memchr(string, '\0', table->sh_size - offset) ? string : "";
}

/* Takes a name's length off what is left of the allowance. False once that is spent. */
static bool afford_name(const struct elf *elf, const elf_section_header *table, uint32_t offset,
                        size_t *allowance)
{
    if (table->sh_type != SHT_STRTAB || offset >= table->sh_size) {
        return true;
    }
    size_t length = strnlen(elf->data + table->sh_offset + offset, table->sh_size - offset);
    return !__builtin_sub_overflow(*allowance, length, allowance);
}

static bool names_are_affordable(const struct elf *elf)
{
    const elf_section_header *section_names = &elf->sections[elf->header->e_shstrndx];
    size_t allowance = elf->size * MAX_NAME_BYTES_PER_BYTE;
    bool is_affordable = true;
    for (size_t i = 0; is_affordable && i < elf->header->e_shnum; i++) {
        is_affordable = afford_name(elf, section_names, elf->sections[i].sh_name, &allowance);
    }
    for (size_t i = 0; is_affordable && i < elf->symbol_count; i++) {
        is_affordable = afford_name(elf, elf->symbol_names, elf->symbols[i].st_name, &allowance);
    }
    return is_affordable;
}

static tc_status check_segments(const struct elf *elf)
{
    const Elf64_Ehdr *header = elf->header;
    if (header->e_phnum == 0) {
        return TC_OK;
    }
    if (header->e_phentsize != sizeof(Elf64_Phdr) ||
        !holds_table(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr))) {
        return fail_bounds("the ELF program table");
    }
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = segment_at(elf, i);
        if (segment.p_filesz > 0 && !holds(elf, segment.p_offset, segment.p_filesz)) {
            return fail_bounds("an ELF segment");
        }
    }
    return TC_OK;
}

static bool occupies_file(const elf_section_header *section)
{
    /* A cubin describes shared memory with section types of its own. */
    return section->sh_type != SHT_NOBITS && section->sh_type < SHT_LOPROC;
}

static bool take_symbols(struct elf *elf, const elf_section_header *table)
{
    if (table->sh_offset % alignof(Elf64_Sym) != 0 ||
        !holds(elf, table->sh_offset, table->sh_size) || table->sh_link >= elf->header->e_shnum) {
        return false;
    }
    elf->symbols = (void *)(elf->data + table->sh_offset);
    elf->symbol_count = table->sh_size / sizeof(Elf64_Sym);
    elf->symbol_names = &elf->sections[table->sh_link];
    return true;
}

static tc_status read_sections(struct elf *elf)
{
    const Elf64_Ehdr *header = elf->header;
    if (header->e_shnum == 0) {
        return fail(TC_ERROR_UNSUPPORTED, "the ELF file has no section table; do not strip it off");
    }
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum ||
        !holds_table(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) {
        return fail_bounds("the ELF section table");
    }
    elf->sections = (const void *)(elf->data + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const elf_section_header *section = &elf->sections[i];
        if (occupies_file(section) && !holds(elf, section->sh_offset, section->sh_size)) {
            return fail_bounds("an ELF section");
        }
        if (section->sh_type == SHT_DYNSYM && !take_symbols(elf, section)) {
            return fail_bounds("the ELF symbol table");
        }
    }
    if (!names_are_affordable(elf)) {
        return fail(TC_ERROR_CORRUPT,
                    "the names of its ELF sections and symbols add up to more than %d times its "
                    "size, so it is damaged",
                    MAX_NAME_BYTES_PER_BYTE);
    }
    return TC_OK;
}

bool elf_has_magic(const struct bytes *file)
{
    return file->size >= SELFMAG && memcmp(file->data, ELFMAG, SELFMAG) == 0;
}

tc_status elf_parse(const struct bytes *file, struct elf *elf)
{
    *elf = (struct elf){.data = file->data, .size = file->size, .header = (void *)file->data};
    if (!elf_has_magic(file)) {
        return fail(TC_ERROR_CORRUPT, "it is not an ELF file");
    }
    if (file->size < sizeof(Elf64_Ehdr)) {
        return fail_bounds("the ELF header");
    }
    if (elf->header->e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->header->e_ident[EI_DATA] != ELFDATA2LSB) {
        return fail(TC_ERROR_UNSUPPORTED, "it is not a 64-bit little-endian ELF file");
    }
    TRY(check_segments(elf));
    return read_sections(elf);
}

const char *elf_section_name(const struct elf *elf, size_t index)
{
    return string_at(elf, &elf->sections[elf->header->e_shstrndx], elf->sections[index].sh_name);
}

bool elf_is_aligned(const struct elf *elf)
{
    return (elf->header->e_shoff | elf->header->e_phoff) % alignof(uint64_t) == 0;
}

static size_t extend(size_t extent, uint64_t offset, uint64_t size)
{
    return size > 0 && offset + size > extent ? offset + size : extent;
}

size_t elf_extent(const struct elf *elf)
{
    const Elf64_Ehdr *header = elf->header;
    size_t extent = extend(sizeof *header, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    extent = extend(extent, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    for (size_t i = 0; i < header->e_shnum; i++) {
        const elf_section_header *section = &elf->sections[i];
        if (occupies_file(section)) {
            extent = extend(extent, section->sh_offset, section->sh_size);
        }
    }
    return extent;
}

struct elf_section elf_find_section(const struct elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->header->e_shnum; i++) {
        const elf_section_header *section = &elf->sections[i];
        if (section->sh_type != SHT_NOBITS && holds(elf, section->sh_offset, section->sh_size) &&
            strcmp(elf_section_name(elf, i), name) == 0) {
            return (struct elf_section){elf->data + section->sh_offset, section->sh_size};
        }
    }
    return (struct elf_section){0};
}

const char *elf_linked_string(const struct elf *elf, const elf_section_header *section,
                              uint32_t offset)
{
    bool has_table = section->sh_link < elf->header->e_shnum;
    return has_table ? string_at(elf, &elf->sections[section->sh_link], offset) : "";
}

const char *elf_symbol_name(const struct elf *elf, const Elf64_Sym *symbol)
{
    return string_at(elf, elf->symbol_names, symbol->st_name);
}

const Elf64_Sym *elf_find_export(const struct elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(elf_symbol_name(elf, symbol), name) == 0) {
            return symbol;
        }
    }
    return NULL;
}

struct elf elf_with_all_symbols(const struct elf *elf)
{
    struct elf whole = *elf;
    for (size_t i = 0; i < elf->header->e_shnum; i++) {
        if (elf->sections[i].sh_type == SHT_SYMTAB) {
            take_symbols(&whole, &elf->sections[i]);
        }
    }
    return names_are_affordable(&whole) ? whole : *elf;
}

struct elf_section elf_symbol_data(const struct elf *elf, const Elf64_Sym *symbol)
{
    if (!symbol || symbol->st_shndx >= elf->header->e_shnum) {
        return (struct elf_section){0};
    }
    const elf_section_header *section = &elf->sections[symbol->st_shndx];
    uint64_t offset = symbol->st_value - section->sh_addr;
    if (!occupies_file(section) || offset > section->sh_size ||
        symbol->st_size > section->sh_size - offset) {
        return (struct elf_section){0};
    }
    return (struct elf_section){elf->data + section->sh_offset + offset, symbol->st_size};
}

bool elf_needs_executable_stack(const struct elf *elf)
{
    for (size_t i = 0; i < elf->header->e_phnum; i++) {
        Elf64_Phdr segment = segment_at(elf, i);
        if (segment.p_type == PT_GNU_STACK) {
            return (segment.p_flags & PF_X) != 0;
        }
    }
    return elf->header->e_machine == EM_X86_64;
}

const char *elf_cpu(const struct elf *elf)
{
    switch (elf->header->e_machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return "aarch64";
    default:
        return "unknown";
    }
}

const char *elf_own_cpu(void)
{
#if defined(__x86_64__)
    return "x86_64";
#elif defined(__aarch64__)
    return "aarch64";
#else
#error "libtilecache supports x86-64 and AArch64"
#endif
}
