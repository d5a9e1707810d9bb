/* ELF files: libraries with their fat binaries, cubins, HIP's, and what `doctor` reads of them. */
#include "base/elf.h"
#include "../../../src/cli/memory.h"
#include "../../../src/doctor/linkage.h"
#include "abi/cudart.h"
#include "abi/ffi/runtime.h"
#include "abi/library.h"
#include "base/code_object.h"
#include "base/offload_bundle.h"
#include "robustness/fuzz/support/library_image.h"
#include "robustness/fuzz/support/target.h"

#define SIGNATURE "x: f32[n], out y: f32[n], workspace scratch: u8[n]"

void *__wrap_dlopen(const char *path, int flags);

/* Loading goes as far as patching the file. None of it may ever run. */
void *__wrap_dlopen(const char *path, int flags)
{
    (void)path;
    (void)flags;
    return NULL;
}

static void check_within(const struct bytes *file, struct elf_section part)
{
    if (part.data) {
        size_t offset = (size_t)(part.data - file->data);
        assert_true(offset <= file->size && part.size <= file->size - offset);
    }
}

static void check_tables(const struct bytes *file, const struct elf *elf)
{
    enum { ENOUGH = 32 };
    for (size_t i = 0; i < elf->header->e_shnum && i < ENOUGH; i++) {
        check_within(file, elf_find_section(elf, elf_section_name(elf, i)));
    }
    const struct elf whole = elf_with_all_symbols(elf);
    for (size_t i = 0; i < whole.symbol_count && i < ENOUGH; i++) {
        const char *name = elf_symbol_name(&whole, &whole.symbols[i]);
        assert_true(strlen(name) < file->size);
        check_within(file, elf_symbol_data(&whole, &whole.symbols[i]));
    }
}

/* Read as from a bundle, since the linkage of a whole file is remembered by its path. */
static void check_linkage(const struct bytes *file)
{
    struct bytes bundle = {arena_array(&input_arena, file->size + 1, 1), file->size + 1};
    memcpy(bundle.data + 1, file->data, file->size);
    const struct linkage *linkage = linkage_of_entry(&(tc_entry_info){
        .binary_path = disk_write(disk_root(), "bundle", &bundle),
        .binary_offset = 1,
        .binary_size = file->size,
    });
    for (size_t i = 0; linkage && i < linkage->need_count; i++) {
        assert_true(strlen(linkage->needs[i].library) < file->size);
    }
    if (linkage && linkage->version_count > 0) {
        assert_true(linkage_offers(linkage, linkage->versions[linkage->version_count - 1]));
    }
    memory_release();
}

static int get_attributes(void *attributes, const void *kernel)
{
    (void)attributes;
    (void)kernel;
    return 0;
}

/* The file is said to lie where its one function that would be called is ours. */
static void check_finding_kernels(const struct elf *elf)
{
    const struct elf whole = elf_with_all_symbols(elf);
    const Elf64_Sym *symbol = elf_find_export(&whole, "cudaFuncGetAttributes");
    if (symbol) {
        cudart_load_kernels(elf, (uintptr_t)get_attributes - symbol->st_value);
    }
}

static void check_loading(const struct bytes *file)
{
    struct code code = {0};
    struct binary binary = {.artifact = &(struct artifact){.path = "library"}, .bytes = *file};
    assert_ok(os_open(disk_write(disk_root(), "library", file), &binary.fd, &binary.file));
    const struct load_request request = {.binary = &binary, .copy_if_noexec = true};
    assert_false(accepted(library_load(&code, &request, &ffi_runtime), BAD_FILE));
    os_close(binary.fd);
}

bool fuzz_target(const struct bytes *input)
{
    if (offload_bundle_has_magic(input->data, input->size)) {
        return check_adding(input, SIGNATURE, "scale_kernel<<<n, 64>>>(x, y, f32(1), n)");
    }
    struct elf elf;
    if (!accepted(elf_parse(input, &elf), BAD_FILE)) {
        /* Then it serves as the fat binary of a sound library. */
        const struct bytes library = library_image("call", input);
        return check_adding(&library, SIGNATURE, NULL);
    }
    check_tables(input, &elf);
    if (is_code_object(&elf)) {
        return check_adding(input, SIGNATURE, "row_sums<<<n, 64>>>(x, y, f32(1), n, null, null)");
    }
    if (is_cubin(&elf)) {
        return check_adding(input, SIGNATURE, "scale<<<n, 32>>>(x, y, n)");
    }
    bool is_sound = check_adding(input, SIGNATURE, NULL);
    check_linkage(input);
    check_finding_kernels(&elf);
    check_loading(input);
    return is_sound;
}
