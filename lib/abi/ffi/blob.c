/*
 * The blob is little-endian and unaligned. A string or a vector starts with its length, in 64 bits.
 *
 *     blob      size, vector of row starts, vector of children, a module for each row
 *     module    kind, and unless that is "_lib", a string that holds its payload
 *     payload   format, count, that many kernels, image
 *     kernel    name, the same or nothing, vectors of dtypes, launch tags and 32-bit extra tags
 */
#include "abi/ffi/blob.h"

#include <stdlib.h>
#include <string.h>

#include "model/dtype.h"

enum { CODE_HANDLE = 3, CODE_TENSOR_MAP = 30, EXTRA_TAG_TENSOR_MAP = 1 };

/* Past the end it yields zeros, so that a run of reads needs one check. */
struct cursor {
    const char *data;
    size_t left;
    bool overran;
};

static struct cursor take_items(struct cursor *cursor, uint64_t count, size_t item_size)
{
    if (count > cursor->left / item_size) {
        *cursor = (struct cursor){.data = cursor->data, .overran = true};
        return *cursor;
    }
    struct cursor items = {.data = cursor->data, .left = count * item_size};
    cursor->data += items.left;
    cursor->left -= items.left;
    return items;
}

static uint64_t take_length(struct cursor *cursor)
{
    uint64_t length = 0;
    struct cursor bytes = take_items(cursor, 1, sizeof length);
    memcpy(&length, bytes.data, bytes.left);
    return length;
}

static struct cursor take_vector(struct cursor *cursor, size_t item_size)
{
    return take_items(cursor, take_length(cursor), item_size);
}

static bool spells(struct cursor string, const char *text)
{
    return string.left == strlen(text) && memcmp(string.data, text, string.left) == 0;
}

static int shown_length(struct cursor string)
{
    return string.left < 100 ? (int)string.left : 100;
}

static tc_status fail_damaged(void)
{
    return fail(TC_ERROR_CORRUPT, "the module that TVM embedded in it is damaged");
}

static tc_status passing_of(tc_dtype dtype, int32_t extra_tag, enum passing *passing)
{
    if (dtype.code == CODE_TENSOR_MAP || extra_tag == EXTRA_TAG_TENSOR_MAP) {
        *passing = PASS_TENSOR_MAP;
    } else if (dtype_equal(dtype, TC_F32)) {
        *passing = PASS_F32;
    } else if (dtype.code == CODE_HANDLE || dtype_is_integer(dtype) || dtype_equal(dtype, TC_F64)) {
        *passing = PASS_WORD;
    } else {
        return fail(TC_ERROR_UNSUPPORTED, "an argument has the type %s, which we cannot pass",
                    dtype_name(dtype).text);
    }
    return TC_OK;
}

static tc_status read_arguments(struct cursor dtypes, struct cursor extra_tags, struct arena *arena,
                                struct blob_kernel *kernel)
{
    kernel->argument_count = dtypes.left / sizeof(tc_dtype);
    if (kernel->argument_count > MAX_KERNEL_ARGUMENTS) {
        return fail(TC_ERROR_UNSUPPORTED, "it has over %d arguments", MAX_KERNEL_ARGUMENTS);
    }
    enum passing *arguments = arena_array(arena, kernel->argument_count, sizeof *arguments);
    tc_status status = arguments ? TC_OK : fail_no_memory();
    for (size_t i = 0; status == TC_OK && i < kernel->argument_count; i++) {
        tc_dtype dtype;
        int32_t extra_tag = 0;
        struct cursor tag_bytes = take_items(&extra_tags, 1, sizeof extra_tag);
        memcpy(&extra_tag, tag_bytes.data, tag_bytes.left);
        memcpy(&dtype, dtypes.data + i * sizeof dtype, sizeof dtype);
        status = passing_of(dtype, extra_tag, &arguments[i]);
    }
    kernel->arguments = arguments;
    return status;
}

static tc_status add_extent(struct blob_kernel *kernel, enum extent extent)
{
    if (kernel->extent_count == EXTENT_COUNT) {
        return fail_damaged();
    }
    kernel->extents[kernel->extent_count++] = extent;
    kernel->needs.dynamic_shared_memory |= extent == EXTENT_SHARED;
    kernel->needs.clusters |= extent >= EXTENT_CLUSTER && extent < EXTENT_SHARED;
    return TC_OK;
}

/* Releases differ in whether a tag starts with "tir." or "tirx.". */
static bool is_tag(struct cursor tag, const char *name)
{
    const char *dot = memchr(tag.data, '.', tag.left);
    if (dot && tag.left > 3 && memcmp(tag.data, "tir", 3) == 0) {
        take_items(&tag, (size_t)(dot + 1 - tag.data), 1);
    }
    return spells(tag, name);
}

static tc_status read_tag(struct cursor tag, struct blob_kernel *kernel)
{
    static const char *const extents[EXTENT_COUNT] = {
        "blockIdx.x",  "blockIdx.y",    "blockIdx.z",    "threadIdx.x",   "threadIdx.y",
        "threadIdx.z", "cluster_dim_x", "cluster_dim_y", "cluster_dim_z", "use_dyn_shared_memory"};
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++) {
        if (is_tag(tag, extents[extent])) {
            return add_extent(kernel, extent);
        }
    }
    if (is_tag(tag, "use_cooperative_launch")) {
        kernel->launch.is_cooperative = true;
    } else if (is_tag(tag, "use_programtic_dependent_launch")) { /* TVM's spelling */
        kernel->launch.is_programmatic = true;
    } else {
        return fail(TC_ERROR_UNSUPPORTED, "its launch has the tag '%.*s', which we do not know",
                    shown_length(tag), tag.data);
    }
    return TC_OK;
}

static tc_status read_kernel(struct cursor *payload, struct arena *arena,
                             struct blob_kernel *kernel)
{
    struct cursor name = take_vector(payload, 1);
    take_vector(payload, 1);
    struct cursor dtypes = take_vector(payload, sizeof(tc_dtype));
    kernel->launch.name = arena_substring(arena, name.data, name.left);
    if (!kernel->launch.name) {
        return fail_no_memory();
    }

    tc_status status = TC_OK;
    for (uint64_t tags = take_length(payload); status == TC_OK && tags > 0; tags--) {
        struct cursor tag = take_vector(payload, 1);
        status = payload->overran ? fail_damaged() : read_tag(tag, kernel);
    }
    for (enum extent extent = 0; extent < EXTENT_SHARED; extent++) {
        kernel->launch.extents[extent] = extent < EXTENT_CLUSTER || kernel->needs.clusters;
    }
    struct cursor extra_tags = take_vector(payload, sizeof(int32_t));
    if (status == TC_OK) {
        status =
            payload->overran ? fail_damaged() : read_arguments(dtypes, extra_tags, arena, kernel);
    }
    return status == TC_OK ? TC_OK : fail_within(status, "kernel %.100s", kernel->launch.name);
}

static tc_status read_payload(struct cursor payload, struct arena *arena, struct blob *blob)
{
    /* The format tells no more than this: it says "cubin" of a fat binary too. */
    blob->is_source = spells(take_vector(&payload, 1), "cuda");
    tc_status status = TC_OK;
    for (uint64_t count = take_length(&payload); status == TC_OK && count > 0; count--) {
        if (blob->kernel_count == MAX_BLOB_KERNELS) {
            return fail(TC_ERROR_UNSUPPORTED, "it has more than %d kernels", MAX_BLOB_KERNELS);
        }
        blob->kernels = arena_grow(arena, blob->kernels, blob->kernel_count, sizeof *blob->kernels);
        status = blob->kernels ? read_kernel(&payload, arena, &blob->kernels[blob->kernel_count++])
                               : fail_no_memory();
    }
    struct cursor image = take_vector(&payload, 1);
    if (status != TC_OK || payload.overran) {
        return status != TC_OK ? status : fail_damaged();
    }
    blob->image = (struct bytes){malloc(image.left + 1), image.left};
    if (!blob->image.data) {
        return fail_no_memory();
    }
    memcpy(blob->image.data, image.data, image.left);
    blob->image.data[image.left] = '\0';
    return TC_OK;
}

tc_status blob_read(const struct elf *elf, struct arena *arena, struct blob *blob)
{
    *blob = (struct blob){0};
    const Elf64_Sym *symbol = elf_find_export(elf, "__tvm_ffi__library_bin");
    struct elf_section bytes = elf_symbol_data(elf, symbol);
    if (!bytes.data) {
        return symbol ? fail_damaged() : TC_OK;
    }
    struct cursor whole = {.data = bytes.data, .left = bytes.size};
    struct cursor cursor = take_vector(&whole, 1);
    size_t row_starts = take_vector(&cursor, sizeof(uint64_t)).left / sizeof(uint64_t);
    take_vector(&cursor, sizeof(uint64_t));

    TRY(cursor.overran ? fail_damaged() : TC_OK);
    for (size_t row = 1; row < row_starts; row++) {
        struct cursor kind = take_vector(&cursor, 1);
        if (cursor.overran) {
            return fail_damaged();
        }
        if ((spells(kind, "cuda") || spells(kind, "hip")) && !blob->image.data) {
            TRY(read_payload(take_vector(&cursor, 1), arena, blob));
        } else if (!spells(kind, "_lib")) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "it embeds a module of the kind '%.*s', and we run only one of CUDA or HIP",
                        shown_length(kind), kind.data);
        }
    }
    return TC_OK;
}
