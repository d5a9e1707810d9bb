#include "sources/bitblas/matmul.h"

#include <inttypes.h>
#include <string.h>

/* The sides of the tiles into which weights are permuted for the tensor cores. */
enum { TILE_ROWS = 16, TILE_COLUMNS = 16, TILE_COLUMNS_OF_BYTES = 32, MAX_BUFFERS = 7 };

struct matmul {
    const json_t *config;
    int64_t m; /* 0 if dynamic */
    int64_t n;
    int64_t k;
    int64_t groups;
    tc_dtype input;
    tc_dtype weight; /* a 4-bit integer stands for nf4 */
    tc_dtype storage;
    tc_dtype output;
};

struct buffers {
    struct text text;
    const char *names[MAX_BUFFERS];
    size_t count;
};

static int64_t size_in(const json_t *config, const char *key)
{
    int64_t size = json_integer_value(json_object_get(config, key));
    return size >= 1 && size <= INT32_MAX ? size : 0;
}

static bool says(const json_t *config, const char *key, const char *value)
{
    return same_text(json_get_string(config, key), value);
}

static bool is_set(const json_t *config, const char *key)
{
    const json_t *value = json_object_get(config, key);
    return json_is_true(value) || json_integer_value(value) != 0;
}

static bool dtype_in(const json_t *config, const char *key, tc_dtype *dtype)
{
    const char *name = json_get_string(config, key);
    if (same_text(name, "nf4") || same_text(name, "fp4_e2m1")) {
        name = "u4";
    }
    return name && dtype_parse(name, strlen(name), dtype) && dtype->lanes == 1;
}

static const char *short_dtype(const json_t *config, const char *key, struct arena *arena)
{
    tc_dtype dtype;
    const char *name = json_get_string(config, key);
    if (name && dtype_parse(name, strlen(name), &dtype)) {
        return arena_string(arena, dtype_name(dtype).text);
    }
    return word_from(name ? name : "", arena);
}

const char *matmul_name(const json_t *config, struct arena *arena)
{
    const char *input = short_dtype(config, "A_dtype", arena);
    const char *weight = short_dtype(config, "W_dtype", arena);
    if (!input || !weight) {
        return NULL;
    }
    struct text name = {0};
    text_add(&name, "matmul_");
    if (size_in(config, "M") != 0) {
        text_add(&name, "m%" PRId64, size_in(config, "M"));
    }
    text_add(&name, "n%" PRId64 "k%" PRId64 "_%.16sx%.16s", size_in(config, "N"),
             size_in(config, "K"), input, weight);
    return text_finish(&name, arena);
}

bool matmul_permutes_input(const json_t *config)
{
    return is_set(config, "propagate_a");
}

/* Returns the key of the first value that we cannot use, or NULL. */
static const char *read_config(const json_t *config, struct matmul *matmul)
{
    *matmul = (struct matmul){
        .config = config,
        .m = size_in(config, "M"),
        .n = size_in(config, "N"),
        .k = size_in(config, "K"),
    };
    int64_t group_size = size_in(config, "group_size");
    matmul->groups = group_size == 0 ? 1 : matmul->k / group_size;
    const struct {
        const char *key;
        bool is_usable;
    } checks[] = {
        {"M", matmul->m != 0 || json_is_array(json_object_get(config, "M"))},
        {"N", matmul->n != 0},
        {"K", matmul->k != 0},
        {"group_size", group_size == 0 || matmul->k % group_size == 0},
        {"layout", says(config, "layout", "nt")},
        {"A_dtype", dtype_in(config, "A_dtype", &matmul->input)},
        {"W_dtype", dtype_in(config, "W_dtype", &matmul->weight)},
        {"storage_dtype", dtype_in(config, "storage_dtype", &matmul->storage)},
        {"out_dtype", dtype_in(config, "out_dtype", &matmul->output)},
    };
    for (size_t i = 0; i < sizeof checks / sizeof checks[0]; i++) {
        if (!checks[i].is_usable) {
            return checks[i].key;
        }
    }
    return NULL;
}

/* The caller adds the shape. */
static struct text *declare(struct buffers *buffers, const char *name, tc_dtype dtype)
{
    buffers->names[buffers->count++] = name;
    text_separate(&buffers->text, ", ");
    text_add(&buffers->text, "%s%s: %s", same_text(name, "C") ? "out " : "", name,
             dtype_name(dtype).text);
    return &buffers->text;
}

static void add_rows(const struct matmul *matmul, int64_t columns, struct text *text)
{
    if (matmul->m == 0) {
        text_add(text, "[m, %" PRId64 "]", columns);
    } else {
        text_add(text, "[%" PRId64 ", %" PRId64 "]", matmul->m, columns);
    }
}

static bool is_fp8(tc_dtype dtype)
{
    return dtype.bits == 8 && !dtype_is_integer(dtype);
}

/* As transform_weight returns them: packed ones as a matrix even if they are permuted. */
static void declare_weights(const struct matmul *matmul, struct buffers *buffers)
{
    bool is_packed = matmul->weight.bits < 8;
    bool is_native = dtype_equal(matmul->weight, matmul->input) ||
                     (is_fp8(matmul->weight) && is_fp8(matmul->input));
    tc_dtype dtype = is_native && !is_packed ? matmul->input : matmul->storage;
    int64_t length = matmul->k * matmul->weight.bits / dtype.bits;
    struct text *text = declare(buffers, "B", dtype);
    if (is_packed || !is_set(matmul->config, "propagate_b")) {
        text_add(text, "[%" PRId64 ", %" PRId64 "]", matmul->n, length);
        return;
    }
    int columns = matmul->input.bits <= 8 ? TILE_COLUMNS_OF_BYTES : TILE_COLUMNS;
    text_add(text, "[%" PRId64 ", %" PRId64 ", %d, %d]", matmul->n / TILE_ROWS, length / columns,
             TILE_ROWS, columns);
}

static void declare_dequantisation(const struct matmul *matmul, struct buffers *buffers)
{
    const json_t *config = matmul->config;
    if (says(config, "W_dtype", "nf4")) {
        text_add(declare(buffers, "LUT", matmul->input), "[%d]", 1 << matmul->weight.bits);
    }
    if (is_set(config, "with_scaling")) {
        text_add(declare(buffers, "Scale", matmul->input), "[%" PRId64 ", %" PRId64 "]", matmul->n,
                 matmul->groups);
    }
    if (is_set(config, "with_zeros") && says(config, "zeros_mode", "quantized")) {
        text_add(declare(buffers, "Qzeros", matmul->storage), "[%" PRId64 ", %" PRId64 "]",
                 matmul->groups, matmul->n * matmul->weight.bits / matmul->storage.bits);
    } else if (is_set(config, "with_zeros")) {
        text_add(declare(buffers, "Zeros", matmul->input), "[%" PRId64 ", %" PRId64 "]", matmul->n,
                 matmul->groups);
    }
}

/* Some schedules give the bias A's type, and others C's. Only the prototype says which. */
static tc_dtype bias_dtype(const struct matmul *matmul, const struct prototype *prototype,
                           size_t position)
{
    const struct {
        const char *name;
        tc_dtype dtype;
    } spellings[] = {
        {"half_t", TC_F16}, {"half", TC_F16},   {"bfloat16_t", TC_BF16}, {"__nv_bfloat16", TC_BF16},
        {"float", TC_F32},  {"double", TC_F64}, {"int", TC_I32},         {"int8_t", TC_I8}};
    if (!prototype || position >= prototype->count) {
        return matmul->input;
    }
    struct token previous = prototype->arguments[position - 1].name;
    struct lexer lexer = lexer_start("prototype", previous.text + previous.length);
    lexer_accept(&lexer, ",");
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++) {
        if (token_is(lexer.token, spellings[i].name)) {
            return spellings[i].dtype;
        }
    }
    return matmul->input;
}

static void declare_buffers(const struct matmul *matmul, const struct prototype *prototype,
                            struct buffers *buffers)
{
    add_rows(matmul, matmul->k, declare(buffers, "A", matmul->input));
    declare_weights(matmul, buffers);
    declare_dequantisation(matmul, buffers);
    if (is_set(matmul->config, "with_bias")) {
        tc_dtype dtype = bias_dtype(matmul, prototype, buffers->count);
        text_add(declare(buffers, "Bias", dtype), "[%" PRId64 "]", matmul->n);
    }
    add_rows(matmul, matmul->n, declare(buffers, "C", matmul->output));
}

/* BitBLAS passes its arguments by position, and its schedules name them in several ways. */
static tc_status rename_arguments(const struct matmul *matmul, const struct buffers *buffers,
                                  struct prototype *prototype)
{
    size_t count = buffers->count + (matmul->m == 0) + 1;
    bool agrees = prototype->count == count;
    for (size_t i = 0; agrees && i + 1 < count; i++) {
        struct c_argument *argument = &prototype->arguments[i];
        bool is_buffer = i < buffers->count;
        agrees = argument->kind == (is_buffer ? C_POINTER : C_INTEGER);
        argument->name = token_of(is_buffer ? buffers->names[i] : "m");
    }
    if (!agrees) {
        return fail(TC_ERROR_UNSUPPORTED, "its call() does not take what its config implies: %s",
                    text_view(&buffers->text));
    }
    return TC_OK;
}

tc_status matmul_signature(const json_t *config, struct prototype *prototype, struct arena *arena,
                           const char **signature)
{
    struct matmul matmul;
    const char *unusable = read_config(config, &matmul);
    if (unusable) {
        return fail(TC_ERROR_UNSUPPORTED, "libtilecache cannot describe a Matmul with this \"%s\"",
                    unusable);
    }
    struct buffers buffers = {0};
    declare_buffers(&matmul, prototype, &buffers);
    tc_status status = prototype ? rename_arguments(&matmul, &buffers, prototype) : TC_OK;
    *signature = text_finish(&buffers.text, arena);
    return *signature ? status : fail_no_memory();
}
