#include "base/unpack.h"

#include <dlfcn.h>
#include <string.h>

#include "base/os_loader.h"

#define LEAVE_PLAIN "compile it with nvcc --no-compress"

/* What ZSTD_decompress returns when it cannot allocate. */
#define ZSTD_NO_MEMORY ((size_t)-64)

static tc_status find_function(const char *library_name, const char *name, void **function)
{
    void *library;
    tc_status status = os_load_library(library_name, RTLD_NOW | RTLD_LOCAL, &library);
    if (status == TC_OK) {
        *function = dlsym(library, name);
        status = *function ? TC_OK : TC_ERROR_UNSUPPORTED;
    }
    if (status == TC_ERROR_UNSUPPORTED) {
        return fail(status,
                    "its device code is compressed, and checking that needs %s; install it, "
                    "or " LEAVE_PLAIN,
                    library_name);
    }
    return status;
}

static tc_status unpack_zstd(const struct bytes *packed, const struct bytes *plain, size_t *size)
{
    size_t (*decompress)(void *, size_t, const void *, size_t);
    void *function;
    TRY(find_function("libzstd.so.1", "ZSTD_decompress", &function));
    memcpy(&decompress, &function, sizeof function);
    *size = decompress(plain->data, plain->size, packed->data, packed->size);
    return *size == ZSTD_NO_MEMORY ? fail_no_memory() : TC_OK;
}

static tc_status unpack_lz4(const struct bytes *packed, const struct bytes *plain, size_t *size)
{
    int (*decompress)(const char *, char *, int, int);
    void *function;
    TRY(find_function("liblz4.so.1", "LZ4_decompress_safe", &function));
    memcpy(&decompress, &function, sizeof function);
    *size = (size_t)decompress(packed->data, plain->data, (int)packed->size, (int)plain->size);
    return TC_OK;
}

tc_status unpack(enum compression compression, const struct bytes *packed,
                 const struct bytes *plain)
{
    size_t size = packed->size;
    if (compression == COMPRESSION_ZSTD) {
        TRY(unpack_zstd(packed, plain, &size));
    } else if (compression == COMPRESSION_LZ4) {
        TRY(unpack_lz4(packed, plain, &size));
    } else if (compression == COMPRESSION_UNKNOWN) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its device code is compressed in a way that we do not know; " LEAVE_PLAIN);
    } else if (size == plain->size) {
        memcpy(plain->data, packed->data, size);
    }
    return size == plain->size
               ? TC_OK
               : fail(TC_ERROR_CORRUPT, "its compressed device code is damaged; compile it again");
}
