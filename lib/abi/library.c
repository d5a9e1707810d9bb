#include "abi/library.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "abi/cudart.h"
#include "abi/debug_name.h"
#include "abi/exports.h"
#include "abi/hip.h"
#include "base/os_loader.h"
#include "device/hip_api.h"

#if !__GLIBC_PREREQ(2, 28)
#error "glibc before 2.28 relocates absolute symbols, so bind_imports would bind wild addresses"
#endif

/* Linkers list the needed libraries first, and no real library comes near this many. */
enum { MAX_NEEDED = 4096 };

bool library_exports(const struct bytes *file, const char *symbol)
{
    struct elf elf;
    return is_shared_library(file, &elf) && elf_find_export(&elf, symbol) != NULL;
}

/* Where the file spells that name among the libraries that it needs, or NULL. */
static const char *find_needed(const struct elf *elf, const char *name)
{
    const Elf64_Shdr *section = elf->sections;
    const Elf64_Shdr *end = section + elf->header->e_shnum;
    while (section < end && section->sh_type != SHT_DYNAMIC) {
        section++;
    }
    Elf64_Dyn item;
    for (size_t i = 0; section < end && i < section->sh_size / sizeof item && i < MAX_NEEDED; i++) {
        memcpy(&item, elf->data + section->sh_offset + i * sizeof item, sizeof item);
        if (item.d_tag == DT_NEEDED) {
            const char *needed = elf_linked_string(elf, section, (uint32_t)item.d_un.d_val);
            if (strcmp(needed, name) == 0) {
                return needed;
            }
        }
    }
    return NULL;
}

bool library_needs(const struct elf *elf, const char *name)
{
    return find_needed(elf, name) != NULL;
}

static bool has_cute_kernels(const struct elf *elf)
{
    const struct elf whole = elf_with_all_symbols(elf);
    for (size_t i = 0; i < whole.symbol_count; i++) {
        if (ends_with(elf_symbol_name(&whole, &whole.symbols[i]), "_cuda_load_to_device")) {
            return true;
        }
    }
    return false;
}

/*
 * CuTe DSL keeps its fat binaries among the constants, which on x86-64 are in .lrodata. They come
 * first, because nvcc gives even a wrapper without kernels a fat binary for its default target.
 */
tc_status library_read_target(const struct elf *elf, struct target *target)
{
    struct target found = {0};
    struct elf_section section = elf_find_section(elf, ".lrodata");
    TRY(fatbin_search(section.data, section.size, target_add_image, &found));
    if (target_is_host(&found) && has_cute_kernels(elf)) {
        section = elf_find_section(elf, ".rodata");
        TRY(fatbin_search(section.data, section.size, target_add_image, &found));
    }
    if (target_is_host(&found)) {
        section = elf_find_section(elf, ".nv_fatbin");
        TRY(fatbin_visit(section.data, section.size, target_add_image, &found));
    }
    section = elf_find_section(elf, ".hip_fatbin");
    TRY(hip_add_targets(section.data, section.size, &found));
    if (!target_is_host(&found)) {
        *target = found;
    }
    return TC_OK;
}

/* The C++ library's templates and type information are meant to be shared, and equal anyway. */
static bool is_shared_by_design(const char *name)
{
    static const char *const prefixes[] = {"_ZSt",   "_ZNSt",  "_ZNKSt", "_ZZNSt", "_ZNSa",
                                           "_ZTISt", "_ZTSSt", "_ZTVSt", "_Znw",   "_Zdl"};
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++) {
        if (starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return strcmp(name, "_init") == 0 || strcmp(name, "_fini") == 0;
}

/*
 * Even under RTLD_LOCAL, a library's references to its own symbols go to the host's if it exports
 * the same names, and a GNU unique symbol goes to the first library that had one.
 */
static bool would_bind_elsewhere(const struct elf *elf, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE ||
        ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT) {
        return false;
    }
    const char *name = elf_symbol_name(elf, symbol);
    return !is_shared_by_design(name) &&
           (ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE || dlsym(RTLD_DEFAULT, name) != NULL);
}

/* Returns whether anything had to change. */
static bool protect_own_symbols(const struct elf *elf)
{
    bool patched = false;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        Elf64_Sym *symbol = &elf->symbols[i];
        if (would_bind_elsewhere(elf, symbol)) {
            symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol->st_info));
            symbol->st_other |= STV_PROTECTED;
            patched = true;
        }
    }
    dlerror(); /* the host should not find our failed probes there */
    return patched;
}

const struct library_import *library_find_import(const struct library_import *imports,
                                                 const char *name)
{
    while (imports->name && strcmp(imports->name, name) != 0) {
        imports++;
    }
    return imports->name ? imports : NULL;
}

/*
 * Defines each import, in the library itself, as the address of our function. So we export nothing,
 * and it does not matter who else in the process does. Returns whether there were any.
 */
static bool bind_imports(const struct elf *elf, const struct library_import *imports)
{
    bool patched = false;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        Elf64_Sym *symbol = &elf->symbols[i];
        const struct library_import *import =
            library_find_import(imports, elf_symbol_name(elf, symbol));
        if (import && symbol->st_shndx == SHN_UNDEF) {
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
            symbol->st_other = STV_HIDDEN;
            symbol->st_shndx = SHN_ABS;
            symbol->st_value = (uintptr_t)import->function;
            patched = true;
        }
    }
    return patched;
}

/* Has the library ask for the C library in place of the runtime. Returns whether it asked. */
static bool drop_needed(const struct elf *elf, const char *runtime)
{
    const char *needed = strlen(runtime) >= strlen(LIBC_SO) ? find_needed(elf, runtime) : NULL;
    if (needed) {
        memcpy(elf->data + (needed - elf->data), LIBC_SO, sizeof LIBC_SO);
    }
    return needed != NULL;
}

/*
 * glibc takes a name that it has seen for the library that it loaded then, and descriptors get
 * reused. So the path spells out which code it is, each bit as "/" or "./". Another copy of
 * libtilecache binds other addresses, so the hash of what is loaded counts too. One more bit
 * keeps apart the two bindings of a library whose bytes neither of them changes.
 */
static tc_status spell_path(int fd, const struct code *code, const struct hash *loaded,
                            char path[PATH_MAX])
{
    const struct {
        struct hash loaded;
        struct hash signed_code;
    } identity = {*loaded, code->hash};
    const unsigned char *bytes = (const unsigned char *)&identity;
    size_t size = code->is_signed ? sizeof identity : sizeof identity.loaded;
    char spelling[sizeof identity * 8 * 2 + 2];
    size_t length = 0;
    for (size_t bit = 0; bit < size * 8; bit++) {
        if (bytes[bit / 8] >> bit % 8 & 1) {
            spelling[length++] = '.';
        }
        spelling[length++] = '/';
    }
    if (code->binding == BOUND_TO_OUR_FFI) {
        spelling[length++] = '/';
    }
    spelling[length] = '\0';
    char directory[PATH_MAX];
    TRY(os_descriptor_directory(directory));
    return os_path(path, "%s/%s%d", directory, spelling, fd);
}

static tc_status explain_loader_failure(tc_status status, const char *spelled_path,
                                        const char *path)
{
    const char *reason = tc_last_error();
    if (starts_with(reason, spelled_path)) {
        reason += strlen(spelled_path) + strspn(reason + strlen(spelled_path), ": ");
    }
    const char *mention = strstr(reason, " (required by ");
    int length = mention ? (int)(mention - reason) : (int)strlen(reason);
    if (status == TC_ERROR_IO) {
        return fail(status, "cannot load %s: %.*s", path, length, reason);
    }
    if (status == TC_ERROR_NO_MEMORY) {
        return fail(TC_ERROR_NO_MEMORY,
                    "cannot map %s: %.*s; if thousands of kernels are loaded, raise "
                    "vm.max_map_count, whose default allows about 13,000",
                    path, length, reason);
    }
    return fail(TC_ERROR_UNSUPPORTED,
                "cannot load %s: %.*s; install what it needs, or rebuild it for this system", path,
                length, reason);
}

/* `fd` holds the binary, or a copy of it whose hash is `loaded`. */
static tc_status open_descriptor(struct code *code, const struct binary *binary, int fd,
                                 const struct hash *loaded)
{
    char spelled_path[PATH_MAX];
    char *name;
    TRY(spell_path(fd, code, loaded, spelled_path));
    TRY(debug_name_reserve(binary, &name));
    /*
     * We never close it, so it needs no RTLD_NODELETE. With that, glibc would keep a library whose
     * load failed late, and give it to the next attempt with its constructors not run.
     */
    tc_status status = os_load_library(spelled_path, RTLD_NOW | RTLD_LOCAL, &code->library);
    if (status != TC_OK) {
        free(name);
        return explain_loader_failure(status, spelled_path, binary->artifact->path);
    }
    debug_name_give(code, binary, fd, name);
    return TC_OK;
}

tc_status library_check_stack(const struct bytes *file)
{
    struct elf elf;
    TRY(elf_parse(file, &elf));
    if (elf_needs_executable_stack(&elf)) {
        return fail(TC_ERROR_UNSUPPORTED, "it would make every stack of this process executable; "
                                          "link it with -Wl,-z,noexecstack");
    }
    return TC_OK;
}

tc_status library_check_mount(const struct binary *binary, bool copy_if_noexec, bool *is_noexec)
{
    char mount_point[PATH_MAX];
    tc_status status = os_find_noexec_mount(binary->fd, binary->artifact->path, mount_point);
    *is_noexec = mount_point[0] != '\0';
    if (*is_noexec && !copy_if_noexec) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s is mounted noexec; move the cache, remount it with exec, or open it with "
                    "TC_OPEN_COPY_IF_NOEXEC",
                    mount_point);
    }
    return status;
}

tc_status library_load(struct code *code, const struct load_request *request,
                       const struct library_runtime *runtime)
{
    const struct binary *binary = request->binary;
    const char *path = binary->artifact->path;
    bool is_noexec;
    tc_status status = library_check_mount(binary, request->copy_if_noexec, &is_noexec);
    if (status != TC_OK) {
        return fail_within(status, "cannot load %s", path);
    }
    if (code->library) {
        return TC_OK;
    }
    struct elf elf;
    status = library_check_stack(&binary->bytes);
    if (status != TC_OK) {
        return fail_within(status, "%s", path);
    }
    TRY(elf_parse(&binary->bytes, &elf));
    bool is_patched = protect_own_symbols(&elf);
    if (runtime) {
        is_patched |= bind_imports(&elf, runtime->imports);
        is_patched |= drop_needed(&elf, runtime->name);
    }
    if (!is_patched && !binary->is_part_of_file && !is_noexec && !code->inode_is_reused) {
        return open_descriptor(code, binary, binary->fd, &code->hash);
    }
    struct hash hash = hash_of(elf.data, elf.size);
    int copy = -1;
    char label[HASH_TEXT_SIZE];
    hash_format(&binary->artifact->hash, label);
    status = os_memory_file(label, elf.data, elf.size, &copy);
    if (status == TC_OK) {
        status = open_descriptor(code, binary, copy, &hash);
    }
    os_close(copy);
    return status;
}

/* The file says whose it is. dladdr would too, but it goes through every loaded library. */
void *library_own_symbol(const struct code *code, const struct binary *binary, const char *name)
{
    return library_exports(&binary->bytes, name) ? dlsym(code->library, name) : NULL;
}

static tc_status load_kernels(const struct code *code, const struct binary *binary)
{
    if (code->here->device->runtime == &hip_runtime) {
        return hip_check_library(code->library);
    }
    struct elf elf;
    struct link_map *library = NULL;
    if (elf_parse(&binary->bytes, &elf) == TC_OK &&
        dlinfo(code->library, RTLD_DI_LINKMAP, &library) == 0) {
        TRY(cudart_load_kernels(&elf, library->l_addr));
    }
    return cudart_check_shared(code->library);
}

tc_status library_load_kernels(struct code *code, const struct binary *binary)
{
    TRY(code->here->has_kernels ? TC_OK : load_kernels(code, binary));
    code->here->has_kernels = true;
    return TC_OK;
}
