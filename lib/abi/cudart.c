#include "abi/cudart.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* nvcc gives the kernel _Z5scalePf a helper called __device_stub__Z5scalePf. */
#define STUB_PREFIX "__device_stub__Z"

/* A library with more is a collection, of which lazy loading rightly leaves most alone. */
enum { MAX_KERNELS = 64 };

struct span {
    const char *text; /* NULL if there is none */
    size_t length;
};

struct runtime {
    int (*get_attributes)(void *attributes, const void *kernel);
    int (*take_last_error)(void);
};

/* What follows the "_Z" of a C++ name, without the mark of a static one. */
static const char *encoding_of(const char *name)
{
    if (name[0] != '_' || name[1] != 'Z') {
        return NULL;
    }
    return name[2] == 'L' ? name + 3 : name + 2;
}

/* The "scale" of "5scalePf". */
static struct span identifier_in(const char *encoding)
{
    char *text = NULL;
    size_t length = encoding ? strtoul(encoding, &text, 10) : 0;
    bool is_whole = length > 0 && strnlen(text, length) == length;
    return is_whole ? (struct span){text, length} : (struct span){0};
}

/* The encoding of the kernel that this function is the stub of. */
static struct span kernel_of_stub(const char *name)
{
    struct span stub = identifier_in(encoding_of(name));
    if (stub.length <= strlen(STUB_PREFIX) || !starts_with(stub.text, STUB_PREFIX)) {
        return (struct span){0};
    }
    return (struct span){stub.text + strlen(STUB_PREFIX), stub.length - strlen(STUB_PREFIX)};
}

static bool spells(const char *text, struct span span)
{
    return text && span.text && strncmp(text, span.text, span.length) == 0 &&
           text[span.length] == '\0';
}

static bool is_function(const struct elf *elf, const Elf64_Sym *symbol)
{
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           elf_symbol_data(elf, symbol).data &&
           (elf->sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR);
}

/* The runtime knows a kernel by the host function of its name, which may be extern "C". */
static const Elf64_Sym *find_kernel(const struct elf *elf, struct span encoding)
{
    struct span identifier = identifier_in(encoding.text);
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);
        if ((spells(name, identifier) || spells(encoding_of(name), encoding)) &&
            is_function(elf, &elf->symbols[i])) {
            return &elf->symbols[i];
        }
    }
    return NULL;
}

static bool find_runtime(const struct elf *elf, uintptr_t base, struct runtime *runtime)
{
    const Elf64_Sym *get_attributes = elf_find_export(elf, "cudaFuncGetAttributes");
    const Elf64_Sym *take_last_error = elf_find_export(elf, "cudaGetLastError");
    if (!is_function(elf, get_attributes) || !is_function(elf, take_last_error)) {
        return false;
    }
    runtime->get_attributes = (int (*)(void *, const void *))(base + get_attributes->st_value);
    runtime->take_last_error = (int (*)(void))(base + take_last_error->st_value);
    return true;
}

/* A call() that returns nothing would hide these, and every launch would do nothing. */
static tc_status judge(int error)
{
    enum { OLD_DRIVER = 35, OLD_DRIVER_FOR_CALL = 36, NEWER_PTX = 222 };
    if (error == OLD_DRIVER || error == OLD_DRIVER_FOR_CALL || error == NEWER_PTX) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its CUDA runtime or its PTX is newer than the driver (CUDA error %d); update "
                    "the driver, or compile it with a toolkit no newer than that",
                    error);
    }
    return TC_OK;
}

tc_status cudart_check_shared(void *library)
{
    void *address = dlsym(library, "cudaGetDeviceCount");
    int (*count_devices)(int *count);
    int count;
    memcpy(&count_devices, &address, sizeof address);
    return address ? judge(count_devices(&count)) : TC_OK;
}

tc_status cudart_load_kernels(const struct elf *elf, uintptr_t base)
{
    struct elf whole = elf_with_all_symbols(elf);
    struct runtime runtime;
    if (!find_runtime(&whole, base, &runtime)) {
        return TC_OK;
    }
    struct span kernels[MAX_KERNELS + 1];
    size_t count = 0;
    for (size_t i = 0; i < whole.symbol_count && count <= MAX_KERNELS; i++) {
        kernels[count] = kernel_of_stub(elf_symbol_name(&whole, &whole.symbols[i]));
        count += kernels[count].text != NULL;
    }
    /* Even in a collection, one kernel shows whether the runtime can start. */
    for (size_t i = 0; i < (count <= MAX_KERNELS ? count : 1); i++) {
        uint64_t attributes[128]; /* a cudaFuncAttributes has 144 bytes in CUDA 13 */
        const Elf64_Sym *kernel = find_kernel(&whole, kernels[i]);
        int error =
            kernel ? runtime.get_attributes(attributes, (void *)(base + kernel->st_value)) : 0;
        if (error != 0) {
            runtime.take_last_error();
            TRY(judge(error));
        }
    }
    return TC_OK;
}
