/* Reads an untrusted 64-bit little-endian ELF file held in memory. */
#ifndef TC_BASE_ELF_H
#define TC_BASE_ELF_H

#include <elf.h>

#include "base/os.h"

/* nvJitLink puts a cubin's section table at any offset. Only a cubin's may be misaligned. */
typedef Elf64_Shdr elf_section_header __attribute__((aligned(1)));

struct elf {
    char *data;
    size_t size;
    const Elf64_Ehdr *header;
    const elf_section_header *sections;
    Elf64_Sym *symbols; /* the dynamic ones; writable, so that a private copy can be patched */
    size_t symbol_count;
    const elf_section_header *symbol_names;
};

struct elf_section {
    const char *data; /* NULL if there is no such section */
    size_t size;
};

bool elf_has_magic(const struct bytes *file);

/* Checks that every table, segment and section lies within the file, which `elf` then borrows. */
tc_status elf_parse(const struct bytes *file, struct elf *elf);

/* Whether its tables are aligned, as all but a cubin's must be. */
bool elf_is_aligned(const struct elf *elf);

/* How far its tables and sections reach, for one that lies among other data. */
size_t elf_extent(const struct elf *elf);

struct elf_section elf_find_section(const struct elf *elf, const char *name);

/* Never NULL. */
const char *elf_section_name(const struct elf *elf, size_t index);
const char *elf_linked_string(const struct elf *elf, const elf_section_header *section,
                              uint32_t offset);
const char *elf_symbol_name(const struct elf *elf, const Elf64_Sym *symbol);

/* The dynamic symbol of this name that the file defines, or NULL. */
const Elf64_Sym *elf_find_export(const struct elf *elf, const char *name);

/* The same file with its whole symbol table, if it has a sound one, in place of the dynamic one. */
struct elf elf_with_all_symbols(const struct elf *elf);

/* The bytes that a defined symbol stands for. It may be NULL. */
struct elf_section elf_symbol_data(const struct elf *elf, const Elf64_Sym *symbol);

/* Whether loading it would make the stacks of the whole process executable. */
bool elf_needs_executable_stack(const struct elf *elf);

/* The processor that the file is for, or that we run on, as `uname -m` names it. */
const char *elf_cpu(const struct elf *elf);
const char *elf_own_cpu(void);

#endif
