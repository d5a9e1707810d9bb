#include "robustness/fuzz/support/library_image.h"

#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "robustness/fuzz/support/input.h"
#include "support/assertions.h"

enum { NAMES = 1, SYMBOLS, DATA, SECTION_COUNT };
enum { MAX_SYMBOL_COUNT = 8, NAMES_SIZE = 256 };

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define FATBIN_SECTION ".nv_fatbin"

struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[MAX_SYMBOL_COUNT];
    char names[NAMES_SIZE];
    char data[];
};

static size_t add_symbols(struct image *image, const char *symbols, size_t data_size)
{
    enum { START = 1 + sizeof FATBIN_SECTION };
    char *rest = strncpy(image->names + START, symbols, NAMES_SIZE - START - 1);
    size_t count = 0;
    while (rest && count < MAX_SYMBOL_COUNT) {
        const char *name = strsep(&rest, " ");
        bool is_imported = name[0] == '?';
        image->symbols[count++] = (Elf64_Sym){
            .st_name = (uint32_t)(name + is_imported - image->names),
            .st_shndx = is_imported ? SHN_UNDEF : DATA,
            .st_size = data_size,
        };
    }
    return count;
}

struct bytes library_image(const char *symbols, const struct bytes *data)
{
    size_t size = sizeof(struct image) + data->size;
    struct image *image = arena_array(&input_arena, size + 1, 1);
    assert_non_null(image);
    memcpy(image->data, data->data, data->size);
    memcpy(image->names + 1, FATBIN_SECTION, sizeof FATBIN_SECTION);
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_X86_64,
        .e_shoff = offsetof(struct image, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = NAMES,
    };
    image->sections[NAMES] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct image, names),
        .sh_size = NAMES_SIZE,
    };
    image->sections[SYMBOLS] = (Elf64_Shdr){
        .sh_type = SHT_DYNSYM,
        .sh_offset = offsetof(struct image, symbols),
        .sh_size = add_symbols(image, symbols, data->size) * sizeof(Elf64_Sym),
        .sh_link = NAMES,
    };
    image->sections[DATA] = (Elf64_Shdr){
        .sh_name = starts_with(data->data, FATBIN_MAGIC) ? 1 : 0,
        .sh_type = SHT_PROGBITS,
        .sh_offset = offsetof(struct image, data),
        .sh_size = data->size,
    };
    return (struct bytes){(char *)image, size};
}
