/* ELF files and what lies in them. They are made up, since no compiler writes such things. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/abi.h"
#include "base/code_object.h"
#include "base/ptx.h"
#include "robustness/limits/inputs/inputs.h"
#include "support/cubin.h"
#include "support/program.h"

enum { SECTION_NAMES = 1, SECTION_SYMBOLS, SECTION_DATA, SECTION_COUNT };

struct library {
    const char *entry_point;
    const char *names;  /* further ones, each ending in '\n' */
    size_t alias_count; /* symbols that all bear the first of them */
    const char *data_section;
    struct bytes data; /* which __tvm_ffi__library_bin stands for */
};

struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[];
};

static uint32_t offset_of(const char *strings, const char *name)
{
    return (uint32_t)(strstr(strings, name) - strings);
}

static const char *write_library(struct library library)
{
    char *strings = format("\n.strtab\n%s\n%s\n__tvm_ffi__library_bin\n|%s\n", library.data_section,
                           library.entry_point, library.names);
    size_t strings_size = strlen(strings);
    size_t symbol_count = library.alias_count + 2;
    size_t strings_at = sizeof(struct image) + symbol_count * sizeof(Elf64_Sym);
    size_t data_at = strings_at + strings_size;
    struct image *image = scratch_memory(data_at + library.data.size);
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
        .e_type = ET_DYN,
        .e_shoff = offsetof(struct image, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_NAMES,
    };
    image->sections[SECTION_NAMES] = (Elf64_Shdr){offset_of(strings, ".strtab"), SHT_STRTAB,
                                                  .sh_offset = strings_at, .sh_size = strings_size};
    image->sections[SECTION_SYMBOLS] = (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                                                    .sh_offset = sizeof(struct image),
                                                    .sh_size = symbol_count * sizeof(Elf64_Sym),
                                                    .sh_link = SECTION_NAMES};
    image->sections[SECTION_DATA] =
        (Elf64_Shdr){offset_of(strings, library.data_section), SHT_PROGBITS, .sh_offset = data_at,
                     .sh_size = library.data.size};
    Elf64_Sym *symbol = image->symbols;
    for (uint32_t name = offset_of(strings, "|") + 1;
         symbol < image->symbols + library.alias_count;) {
        *symbol++ = (Elf64_Sym){name, .st_shndx = SECTION_DATA};
    }
    *symbol++ = (Elf64_Sym){offset_of(strings, library.entry_point), .st_shndx = SECTION_DATA};
    *symbol = (Elf64_Sym){offset_of(strings, "__tvm_ffi__"), .st_shndx = SECTION_DATA,
                          .st_size = library.data.size};
    for (size_t i = 0; i < strings_size; i++) {
        ((char *)image)[strings_at + i] =
            (char)(strings[i] == '\n' || strings[i] == '|' ? 0 : strings[i]);
    }
    if (library.data.data) {
        memcpy((char *)image + data_at, library.data.data, library.data.size);
    }
    return file_of(image, data_at + library.data.size);
}

static tc_status describe(const char *path)
{
    struct bytes file;
    tc_entry *entry = entry_new();
    assert_ok(os_read_file(path, SIZE_MAX, &file));
    assert_ok(entry_set_signature(entry, "", NULL));
    tc_status status = abi_describe(entry, &file, NULL);
    entry_free(entry);
    free(file.data);
    return status;
}

static const char *elf_symbols(size_t count)
{
    return write_library((struct library){"call", "a_symbol", count, .data_section = ".rodata"});
}

/* The name is nearly all of the file. */
static const char *bearers_of_a_name(size_t count)
{
    const char *name = repeat("x", "", 64 * KIB);
    return write_library((struct library){"call", name, count, .data_section = ".rodata"});
}

static const char *fatbin_images(size_t count)
{
    struct fatbin {
        uint32_t magic, version_and_size;
        uint64_t images_size;
        uint32_t images[][12];
    };
    size_t images_size = count * sizeof(uint32_t[12]);
    struct fatbin *fatbin = scratch_memory(sizeof *fatbin + images_size);
    *fatbin = (struct fatbin){0xba55ed50, sizeof *fatbin << 16, images_size};
    for (size_t i = 0; i < count; i++) {
        const uint32_t cubin_for_sm_90[12] = {2, sizeof cubin_for_sm_90, [7] = 90};
        memcpy(fatbin->images[i], cubin_for_sm_90, sizeof cubin_for_sm_90);
    }
    struct bytes data = {(char *)fatbin, sizeof *fatbin + images_size};
    return write_library((struct library){"call", "", 0, ".nv_fatbin", data});
}

static const char *cubin_parameters(size_t count)
{
    return stand_in_cubin("sm_90", format("k(%s)", repeat("8", ", ", count)));
}

static tc_status read_cubin(const char *path)
{
    struct bytes file;
    struct elf elf;
    struct cubin_kernel kernel;
    file.data = read_file(path, &file.size);
    assert_ok(elf_parse(&file, &elf));
    return cubin_read_kernel(&elf, "k", &kernel);
}

static const char *ptx_parameters(size_t count)
{
    return format(".entry k(%s) {}", repeat(".param .u64 p#", ", ", count));
}

static const char *ptx_parameter_bytes(size_t size)
{
    return format(".entry k(.param .b8 p[%zu]) {}", size);
}

static tc_status read_ptx(const char *text)
{
    struct cubin_kernel kernel;
    return ptx_read_kernel(text, "k", &kernel);
}

/* The metadata is MessagePack: one kernel, whose arguments are empty maps, and then padding. */
static const char *write_note(size_t parameter_count, size_t size)
{
    static const char start[] = "AMDGPU\0\0\x81\xae"
                                "amdhsa.kernels\x91\x82\xa5.name\xa1k\xa5.args\xdc";
    const size_t owner_size = 8;
    const Elf64_Nhdr header = {sizeof "AMDGPU", (uint32_t)size, 32};
    struct bytes note = {NULL, sizeof header + owner_size + size};
    note.data = scratch_memory(note.size);
    char *end = mempcpy(mempcpy(note.data, &header, sizeof header), start, sizeof start - 1);
    *end++ = (char)(parameter_count >> 8);
    *end++ = (char)parameter_count;
    memset(end, 0x80, parameter_count);
    return write_library((struct library){"k", "", 0, ".note", note});
}

static const char *note_parameters(size_t count)
{
    return write_note(count, count + KIB);
}

static const char *note_bytes(size_t size)
{
    return write_note(1, size);
}

static tc_status read_code_object(const char *path)
{
    struct bytes file;
    struct elf elf;
    struct cubin_kernel kernel;
    file.data = read_file(path, &file.size);
    assert_ok(elf_parse(&file, &elf));
    return code_object_read_kernel(&elf, "k", &kernel);
}

static void put_number(uint64_t number, FILE *stream)
{
    fwrite(&number, sizeof number, 1, stream);
}

static void put_string(const char *data, size_t size, FILE *stream)
{
    put_number(size, stream);
    fwrite(data, 1, size, stream);
}

static void put_kernel(size_t argument_count, FILE *stream)
{
    put_string("k", 1, stream);
    put_string("", 0, stream);
    put_number(argument_count, stream);
    for (size_t i = 0; i < argument_count; i++) {
        fwrite(&TC_I32, sizeof(tc_dtype), 1, stream);
    }
    put_number(0, stream); /* launch tags */
    put_number(0, stream); /* extra tags */
}

/* The layout is as in lib/abi/ffi/blob.c. Each size is filled in once it is known. */
static const char *write_module(size_t kernel_count, size_t argument_count, const char *names)
{
    static const uint64_t size_and_tree[] = {0, 2, 0, 0, 0};
    struct bytes blob;
    FILE *stream = open_memstream(&blob.data, &blob.size);
    fwrite(size_and_tree, sizeof size_and_tree, 1, stream);
    put_string("cuda", strlen("cuda"), stream);
    const size_t sizes_at[] = {0, (size_t)ftell(stream)};
    put_number(0, stream);
    put_string("", 0, stream);
    put_number(kernel_count, stream);
    for (size_t i = 0; i < kernel_count; i++) {
        put_kernel(argument_count, stream);
    }
    struct bytes cubin;
    cubin.data = read_file(stand_in_cubin("sm_90", ""), &cubin.size);
    put_string(cubin.data, cubin.size, stream);
    assert_int_equal(fclose(stream), 0);
    for (size_t i = 0; i < COUNT_OF(sizes_at); i++) {
        uint64_t rest = blob.size - sizes_at[i] - sizeof rest;
        memcpy(blob.data + sizes_at[i], &rest, sizeof rest);
    }
    const char *path = write_library((struct library){"__tvm_ffi_main", names, 0, ".rodata", blob});
    free(blob.data);
    return path;
}

static const char *module_kernels(size_t count)
{
    return write_module(count, 8, "");
}

static const char *module_arguments(size_t count)
{
    return write_module(1, count, "");
}

static const char *module_handles(size_t count)
{
    return write_module(1, 8, repeat("k_packed", "\n", count));
}

static tc_status file_source(const char *path)
{
    return file_and_read((tc_kernel_file){.source_path = path});
}

static const char *program_parts(size_t count)
{
    const char *kernel = any_kernel();
    struct part_file *parts = scratch_memory((count + 1) * sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i] = (struct part_file){format("k%zu", i), kernel, ""};
    }
    return program_file(parts);
}

static tc_status file_program(const char *path)
{
    return file_and_read((tc_kernel_file){.path = path, .launch = "k0()"});
}

static const char *program_steps(size_t count)
{
    return repeat("k0()", "; ", count);
}

static tc_status file_steps(const char *text)
{
    return file_and_read((tc_kernel_file){.path = program_parts(1), .launch = text});
}

const struct input binary_inputs[] = {
    {"ELF: symbols", elf_symbols, describe, 100, 0, NULL},
    {"ELF: symbols that share one long name", bearers_of_a_name, describe, 0, 8, "8 times"},
    {"fat binary: images", fatbin_images, describe, 4, 0, NULL},
    {"cubin: parameters of a kernel", cubin_parameters, read_cubin, 0, 260, NULL},
    {"PTX: parameters of a kernel", ptx_parameters, read_ptx, 0, 260, NULL},
    {"PTX: bytes of a parameter", ptx_parameter_bytes, read_ptx, 0, 32764, NULL},
    {"code object: parameters of a kernel", note_parameters, read_code_object, 0, 260, NULL},
    {"code object: bytes of metadata", note_bytes, read_code_object, 0, 4 * MIB, NULL},
    {"module blob: kernels", module_kernels, describe, 2, 256, NULL},
    {"module blob: arguments of a kernel", module_arguments, describe, 8, 256, NULL},
    {"module blob: functions called by name", module_handles, describe, 2, 512, NULL},
    {"program: parts", program_parts, file_program, 8, 1024, NULL},
    {"program: steps", program_steps, file_steps, 8, 4096, NULL},
    {"source: bytes", empty_file_of, file_source, 0, 64 * MIB, NULL},
    {0},
};
