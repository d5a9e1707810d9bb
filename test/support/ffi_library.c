#include "support/ffi_library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/cubin.h"
#include "support/test.h"

static const char prelude[] =
    "typedef struct { int32_t type, zero; union { int64_t i; double f; void *p; }; } any;\n"
    "typedef struct { void *data; int32_t device_type, device, ndim; uint8_t code, bits;\n"
    "    uint16_t lanes; int64_t *shape, *strides; uint64_t offset; } tensor;\n"
    "#define TENSOR(index) ((tensor *)args[index].p)\n"
    "#define INT(value) {1, .i = (value)}\n"
    "#define POINTER(value) {4, .p = (value)}\n"
    "int TVMBackendGetFuncFromEnv(void *, const char *, void **);\n"
    "int TVMFFIFunctionCall(void *, any *, int, any *);\n"
    "void TVMFFIErrorSetRaisedFromCStr(const char *, const char *);\n"
    "int TVMFFIEnvTensorAlloc(tensor *, void **);\n"
    "void *TVMBackendAllocWorkspace(int, int, uint64_t, int, int);\n"
    "int TVMBackendFreeWorkspace(int, int, void *);\n"
    "#define CALL(name, ...) do { \\\n"
    "    static void *handle; any values[] = {__VA_ARGS__}, ignored; \\\n"
    "    if ((!handle && TVMBackendGetFuncFromEnv(0, name, &handle)) || \\\n"
    "        TVMFFIFunctionCall(handle, values, sizeof values / sizeof *values, &ignored)) \\\n"
    "        return -1; } while (0)\n";

struct buffer {
    unsigned char bytes[32768];
    size_t size;
};

static void put(struct buffer *buffer, const void *data, size_t size)
{
    assert_true(size <= sizeof buffer->bytes - buffer->size);
    memcpy(buffer->bytes + buffer->size, data, size);
    buffer->size += size;
}

static void put_number(struct buffer *buffer, uint64_t number)
{
    put(buffer, &number, sizeof number);
}

static void put_string(struct buffer *buffer, const void *data, size_t size)
{
    put_number(buffer, size);
    put(buffer, data, size);
}

static void put_text(struct buffer *buffer, const char *text)
{
    put_string(buffer, text, strlen(text));
}

static void put_type(struct buffer *buffer, const char *text)
{
    char *colon;
    tc_dtype dtype = {.code = (uint8_t)strtoul(text, &colon, 10), .lanes = 1};
    dtype.bits = (uint8_t)strtoul(colon + 1, NULL, 10);
    put(buffer, &dtype, sizeof dtype);
}

static void put_list(struct buffer *buffer, const char *list,
                     void (*put_item)(struct buffer *, const char *))
{
    uint64_t count = 0;
    size_t count_offset = buffer->size;
    put_number(buffer, count);
    for (char *rest = list && *list ? format("%s", list) : NULL; rest; count++) {
        put_item(buffer, strsep(&rest, " "));
    }
    memcpy(buffer->bytes + count_offset, &count, sizeof count);
}

static void put_payload(struct buffer *blob, struct ffi_module module)
{
    struct buffer *payload = scratch_memory(sizeof *payload);
    put_text(payload,
             module.image && strcmp(basename(module.image), "source.cu") == 0 ? "cuda" : "cubin");
    put_number(payload, 1);
    put_text(payload, module.kernel);
    put_text(payload, "");
    put_list(payload, module.types, put_type);
    put_list(payload, module.tags, put_text);
    put_number(payload, 0);
    size_t size;
    const char *image =
        read_file(module.image ? module.image : stand_in_cubin("sm_90a", ""), &size);
    put_string(payload, image, size);
    put_string(blob, payload->bytes, payload->size);
}

static const char *blob_source(struct ffi_module module)
{
    static const uint64_t tree[] = {3, 0, 1, 1, 1, 1};
    struct buffer *blob = scratch_memory(sizeof *blob);
    put_number(blob, 0);
    put(blob, tree, sizeof tree);
    put_text(blob, "_lib");
    put_text(blob, module.kind);
    put_payload(blob, module);
    uint64_t rest = blob->size - sizeof rest;
    memcpy(blob->bytes, &rest, sizeof rest);

    char *digits = scratch_memory(blob->size * strlen("255,") + 1);
    for (size_t i = 0, length = 0; i < blob->size; i++) {
        length += (size_t)snprintf(digits + length, sizeof "255,", "%d,", blob->bytes[i]);
    }
    return format("const unsigned char __tvm_ffi__library_bin[] = {%s};\n", digits);
}

const char *ffi_library(struct ffi_module module, const char *body)
{
    return compile_kernel(
        format("%s%sint __tvm_ffi_main(void *self, any *args, int count, any *result) {\n%s\n"
               "return 0; }\n",
               prelude, module.kind ? blob_source(module) : "", body));
}
