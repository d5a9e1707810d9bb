#include "base/code_object.h"

#include <string.h>

#include "base/arch.h"
#include "base/error.h"
#include "base/msgpack.h"

#define NOTE_OWNER "AMDGPU"
#define HIDDEN_PREFIX "hidden_"

enum { NOTE_METADATA = 32, NOTE_ALIGNMENT = 4, MAX_NOTE_SIZE = 4 << 20, MAX_SHOWN = 100 };

bool is_code_object(const struct elf *elf)
{
    return elf->header->e_machine == EM_AMDGPU;
}

static size_t padded(uint32_t size)
{
    return ((size_t)size + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT;
}

static struct msgpack find_note(struct elf_section notes)
{
    Elf64_Nhdr header;
    for (size_t at = 0; at + sizeof header <= notes.size;) {
        memcpy(&header, notes.data + at, sizeof header);
        size_t owner = at + sizeof header;
        size_t contents = owner + padded(header.n_namesz);
        if (contents + header.n_descsz > notes.size) {
            break;
        }
        if (header.n_type == NOTE_METADATA && header.n_namesz == sizeof NOTE_OWNER &&
            memcmp(notes.data + owner, NOTE_OWNER, sizeof NOTE_OWNER) == 0) {
            return (struct msgpack){(const unsigned char *)notes.data + contents, header.n_descsz};
        }
        at = contents + padded(header.n_descsz);
    }
    return (struct msgpack){0};
}

static tc_status read_metadata(const struct elf *elf, struct msgpack *metadata)
{
    *metadata = find_note(elf_find_section(elf, ".note"));
    if (metadata->size > MAX_NOTE_SIZE) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its metadata has %zu bytes, over the limit of %d; compile fewer kernels "
                    "together",
                    metadata->size, MAX_NOTE_SIZE);
    }
    if (!msgpack_is_whole(*metadata)) {
        return fail(TC_ERROR_CORRUPT,
                    "the metadata of its code object is missing or damaged; compile it again");
    }
    return TC_OK;
}

tc_status code_object_target(const char *name, size_t length, struct gpu_image *image)
{
    const char *dash = memmem(name, length, "-gfx", strlen("-gfx"));
    int arch = dash ? arch_from_amd_name(dash + 1, length - (size_t)(dash + 1 - name)) : 0;
    *image = (struct gpu_image){.arch = arch};
    if (arch == 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its device code is for '%.*s', which is no single GPU; compile it for one, "
                    "such as gfx942",
                    length < MAX_SHOWN ? (int)length : MAX_SHOWN, name);
    }
    return TC_OK;
}

tc_status elf_read_gpu(const struct elf *elf, struct gpu_image *image)
{
    if (!is_code_object(elf)) {
        *image = cubin_image(elf);
        return TC_OK;
    }
    struct msgpack metadata;
    TRY(read_metadata(elf, &metadata));
    struct msgpack_string target = msgpack_string(msgpack_get(metadata, "amdhsa.target"));
    return code_object_target(target.text, target.length, image);
}

const char *code_object_kernel_name(const struct elf *elf, size_t index)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            index-- == 0) {
            return elf_symbol_name(elf, symbol);
        }
    }
    return NULL;
}

static bool is_hidden(struct msgpack argument)
{
    struct msgpack_string kind = msgpack_string(msgpack_get(argument, ".value_kind"));
    return kind.length >= strlen(HIDDEN_PREFIX) &&
           memcmp(kind.text, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;
}

/* Damage must not wrap round to a small number. */
static uint32_t number_at(struct msgpack map, const char *key)
{
    uint64_t number = msgpack_number(msgpack_get(map, key));
    return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

static tc_status read_kernel(struct msgpack facts, struct cubin_kernel *kernel)
{
    *kernel = (struct cubin_kernel){
        .max_block = {number_at(facts, ".max_flat_workgroup_size"), 1, 1},
        .static_shared_bytes = number_at(facts, ".group_segment_fixed_size"),
    };
    struct msgpack_items arguments = msgpack_items(msgpack_get(facts, ".args"));
    for (struct msgpack argument; msgpack_next(&arguments, &argument) && !is_hidden(argument);) {
        if (kernel->param_count == CUBIN_MAX_PARAMS) {
            return fail(TC_ERROR_UNSUPPORTED, "a kernel has over %d parameters", CUBIN_MAX_PARAMS);
        }
        kernel->param_sizes[kernel->param_count++] = number_at(argument, ".size");
    }
    return TC_OK;
}

tc_status code_object_read_kernel(const struct elf *elf, const char *name,
                                  struct cubin_kernel *kernel)
{
    struct msgpack metadata;
    TRY(read_metadata(elf, &metadata));
    struct msgpack_items kernels = msgpack_items(msgpack_get(metadata, "amdhsa.kernels"));
    for (struct msgpack facts; msgpack_next(&kernels, &facts);) {
        if (msgpack_spells(msgpack_get(facts, ".name"), name)) {
            return read_kernel(facts, kernel);
        }
    }
    return TC_ERROR_NO_MATCH;
}
