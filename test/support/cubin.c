#include "support/cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

enum { MAX_SECTIONS = 16, CAPACITY = 16384 };

struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[MAX_SECTIONS];
    char data[CAPACITY];
};

struct builder {
    struct image *image;
    size_t used;
};

static size_t append(struct builder *builder, const void *data, size_t size)
{
    assert_true(size <= CAPACITY - builder->used);
    memcpy(builder->image->data + builder->used, data, size);
    builder->used += size;
    return builder->used - size;
}

/* All the data serves as the table of names. */
static Elf64_Shdr *start_section(struct builder *builder, const char *name, uint32_t type)
{
    assert_true(builder->image->header.e_shnum < MAX_SECTIONS);
    Elf64_Shdr *section = &builder->image->sections[builder->image->header.e_shnum++];
    section->sh_name = (uint32_t)append(builder, name, strlen(name) + 1);
    section->sh_type = type;
    section->sh_offset = offsetof(struct image, data) + builder->used;
    return section;
}

static const char *add_kernel(struct builder *builder, const char *text)
{
    int length = (int)strcspn(text, "(");
    Elf64_Shdr *section = start_section(builder, format(".nv.info.%.*s", length, text), SHT_LOPROC);
    text += length + 1;
    for (uint32_t ordinal = 0; *text != ')'; ordinal++) {
        char *end;
        uint32_t size = (uint32_t)strtoul(text, &end, 10);
        assert_true(end != text);
        const uint32_t attribute[] = {0x000c1704, 0, ordinal, size << 18 | 0x1f000};
        append(builder, attribute, sizeof attribute);
        section->sh_size += sizeof attribute;
        text = end + strspn(end, ", ");
    }
    return text + strspn(text, ") ");
}

const char *stand_in_cubin(const char *target, const char *kernels)
{
    static int serial;
    struct image *image = scratch_memory(sizeof *image);
    struct builder builder = {.image = image};
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1, 0x41, 8},
        .e_type = ET_EXEC,
        .e_machine = EM_CUDA,
        .e_shoff = offsetof(struct image, sections),
        .e_flags = (uint32_t)strtoul(target + strlen("sm_"), NULL, 10) << 8,
        .e_shentsize = sizeof(Elf64_Shdr),
    };
    Elf64_Shdr *names = start_section(&builder, ".shstrtab", SHT_STRTAB);

    const char *options = format("-arch %s -serial %d", target, serial++);
    start_section(&builder, ".note.nv.tkinfo", SHT_NOTE)->sh_size = strlen(options);
    append(&builder, options, strlen(options));
    while (*kernels != '\0') {
        kernels = add_kernel(&builder, kernels);
    }
    names->sh_offset = offsetof(struct image, data);
    names->sh_size = builder.used;

    const char *path = scratch_path("kernel.cubin");
    write_file(path, image, offsetof(struct image, data) + builder.used);
    return path;
}

const char *stand_in_fatbin(void)
{
    enum { TEXT_SIZE = sizeof STAND_IN_PTX - 1, PACKED_SIZE = 2 + TEXT_SIZE, HEADER_SIZE = 64 };
    _Static_assert(TEXT_SIZE >= 15 && TEXT_SIZE < 15 + 255, "LZ4 gives the length in two bytes");
    size_t size = 0;
    const char *cubin = read_file(stand_in_cubin("sm_90", "scale(8, 8, 4)"), &size);
    const uint32_t images_size = 2 * HEADER_SIZE + PACKED_SIZE + (uint32_t)size;
    const uint32_t header[] = {0xba55ed50, 0x100001, images_size, 0};
    const uint32_t cubin_header[16] = {2, HEADER_SIZE, (uint32_t)size, [7] = 90};
    const uint32_t ptx_header[16] = {1,           HEADER_SIZE, PACKED_SIZE,   0,
                                     PACKED_SIZE, [7] = 80,    [10] = 0x2000, [14] = TEXT_SIZE};
    const uint8_t all_literals[] = {0xf0, TEXT_SIZE - 15};

    char *file = scratch_memory(sizeof header + images_size);
    char *end = mempcpy(file, header, sizeof header);
    end = mempcpy(mempcpy(end, cubin_header, HEADER_SIZE), cubin, size);
    end = mempcpy(mempcpy(end, ptx_header, HEADER_SIZE), all_literals, sizeof all_literals);
    end = mempcpy(end, STAND_IN_PTX, TEXT_SIZE);
    const char *path = scratch_path("kernel.fatbin");
    write_file(path, file, (size_t)(end - file));
    return path;
}
