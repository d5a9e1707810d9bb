#include "gpu_compare.h"

#include "device/module.h"

enum kind { KIND_BITS, KIND_F16, KIND_BF16, KIND_F32 };

enum { BLOCKS = 2048, THREADS = 256 };
enum { COUNTS_SIZE = 2 * sizeof(uint64_t), SAMPLES_SIZE = 2 * sizeof(uint32_t) };

/* The tool builds with no CUDA toolkit, so the driver compiles this. Its kinds are those above. */
static const char kernel_text[] =
    ".version 6.3\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry compare(.param .u64 actual, .param .u64 expected, .param .u64 bytes,\n"
    "    .param .u64 size, .param .u32 kind, .param .f32 rtol, .param .f32 atol,\n"
    "    .param .u64 counts)\n"
    "{\n"
    "    .reg .pred done, is_short, is_f16, is_bf16, is_bits, same, near, is_nan;\n"
    "    .reg .b16 short_a, short_b;\n"
    "    .reg .b32 a, b, mode, block, width, thread, blocks;\n"
    "    .reg .f32 relative, absolute, gap, bound;\n"
    "    .reg .u64 left, right, end, step, at, address, totals, mismatches, nans, item;\n"
    "    ld.param.u64 left, [actual];\n"
    "    ld.param.u64 right, [expected];\n"
    "    ld.param.u64 end, [bytes];\n"
    "    ld.param.u64 item, [size];\n"
    "    ld.param.u32 mode, [kind];\n"
    "    ld.param.f32 relative, [rtol];\n"
    "    ld.param.f32 absolute, [atol];\n"
    "    ld.param.u64 totals, [counts];\n"
    "    setp.eq.u32 is_bits, mode, 0;\n"
    "    setp.eq.u32 is_f16, mode, 1;\n"
    "    setp.eq.u32 is_bf16, mode, 2;\n"
    "    setp.eq.u64 is_short, item, 2;\n"
    "    mov.u32 block, %ctaid.x;\n"
    "    mov.u32 blocks, %nctaid.x;\n"
    "    mov.u32 width, %ntid.x;\n"
    "    mov.u32 thread, %tid.x;\n"
    "    mad.lo.u32 thread, block, width, thread;\n"
    "    cvt.u64.u32 at, thread;\n"
    "    mul.lo.u64 at, at, item;\n"
    "    mul.wide.u32 step, blocks, width;\n"
    "    mul.lo.u64 step, step, item;\n"
    "    mov.u64 mismatches, 0;\n"
    "    mov.u64 nans, 0;\n"
    "next:\n"
    "    setp.ge.u64 done, at, end;\n"
    "    @done bra finish;\n"
    "    add.u64 address, left, at;\n"
    "    @is_short ld.global.b16 short_a, [address];\n"
    "    @!is_short ld.global.b32 a, [address];\n"
    "    add.u64 address, right, at;\n"
    "    @is_short ld.global.b16 short_b, [address];\n"
    "    @!is_short ld.global.b32 b, [address];\n"
    "    add.u64 at, at, step;\n"
    "    @is_f16 cvt.f32.f16 a, short_a;\n"
    "    @is_f16 cvt.f32.f16 b, short_b;\n"
    "    @is_bf16 mov.b32 a, {0, short_a};\n"
    "    @is_bf16 mov.b32 b, {0, short_b};\n"
    "    setp.eq.b32 same, a, b;\n"
    "    @is_bits bra count;\n"
    "    setp.nan.f32 is_nan, a, b;\n"
    "    @is_nan add.u64 nans, nans, 1;\n"
    "    @is_nan bra next;\n"
    "    sub.f32 gap, a, b;\n"
    "    abs.f32 gap, gap;\n"
    "    abs.f32 bound, b;\n"
    "    fma.rn.f32 bound, bound, relative, absolute;\n"
    "    testp.finite.f32 near, gap;\n"
    "    setp.le.and.f32 near, gap, bound, near;\n"
    "    or.pred same, same, near;\n"
    "count:\n"
    "    @!same add.u64 mismatches, mismatches, 1;\n"
    "    bra next;\n"
    "finish:\n"
    "    setp.eq.u64 done, mismatches, 0;\n"
    "    @!done red.global.add.u64 [totals], mismatches;\n"
    "    setp.eq.u64 done, nans, 0;\n"
    "    @!done red.global.add.u64 [totals + 8], nans;\n"
    "    ret;\n"
    "}\n";

struct comparer {
    cu_function function;
    void *counts; /* on the GPU, with room for two samples after them */
};

struct operands {
    const void *actual;
    const void *expected;
    size_t bytes;
    enum kind kind;
};

static uint64_t item_size(enum kind kind)
{
    return kind == KIND_F16 || kind == KIND_BF16 ? 2 : 4;
}

static bool run(const struct processor *processor, const struct comparer *comparer,
                struct operands operands, struct comparison *comparison)
{
    uint32_t kind = operands.kind;
    uint64_t size = item_size(operands.kind);
    float rtol = (float)comparison->rtol;
    float atol = (float)comparison->atol;
    void *counts = comparer->counts;
    void *params[] = {
        &operands.actual, &operands.expected, &operands.bytes, &size, &kind, &rtol, &atol, &counts};
    const struct gpu_launch launch = {
        .name = "compare",
        .function = comparer->function,
        .extents = {BLOCKS, 1, 1, THREADS, 1, 1},
        .params = params,
    };
    uint64_t totals[2];
    if (processor_set(processor, counts, 0, sizeof totals) != TC_OK ||
        gpu_launch(&launch, NULL) != TC_OK ||
        processor_download(processor, totals, counts, sizeof totals) != TC_OK) {
        return false;
    }
    comparison->mismatches = totals[0];
    comparison->nans = totals[1];
    return true;
}

/* A kernel that launched and did nothing would count no mismatch, and so pass every candidate. */
static bool sees_a_difference(const struct processor *processor, const struct comparer *comparer)
{
    static const uint32_t words[] = {1, 2};
    char *samples = (char *)comparer->counts + COUNTS_SIZE;
    const struct operands operands = {samples, samples + sizeof *words, sizeof *words, KIND_BITS};
    struct comparison comparison = {0};
    return processor_upload(processor, samples, words, sizeof words) == TC_OK &&
           run(processor, comparer, operands, &comparison) && comparison.mismatches == 1;
}

/* A worker has one GPU for life. NULL if the driver cannot run PTX. */
static const struct comparer *find_comparer(const struct processor *processor)
{
    static struct comparer comparer;
    static bool was_tried;
    static bool works;
    if (!was_tried) {
        cu_module module = NULL;
        was_tried = true;
        works =
            module_load(kernel_text, &module) == TC_OK &&
            module_function(processor->gpu, module, "compare", (struct function_needs){0},
                            &comparer.function) == TC_OK &&
            processor_allocate(processor, COUNTS_SIZE + SAMPLES_SIZE, &comparer.counts) == TC_OK &&
            sees_a_difference(processor, &comparer);
    }
    return works ? &comparer : NULL;
}

static enum kind kind_of(tc_dtype dtype)
{
    if (same_dtype(dtype, TC_F16)) {
        return KIND_F16;
    }
    if (same_dtype(dtype, TC_BF16)) {
        return KIND_BF16;
    }
    return same_dtype(dtype, TC_F32) ? KIND_F32 : KIND_BITS;
}

bool gpu_compare(const struct processor *processor, const void *actual, const void *expected,
                 size_t bytes, tc_dtype dtype, struct comparison *comparison)
{
    enum kind kind = kind_of(dtype);
    uint64_t size = item_size(kind);
    bool is_possible = processor->gpu && bytes % size == 0 &&
                       (kind != KIND_BITS || !element_is_real(dtype)) &&
                       ((uintptr_t)actual | (uintptr_t)expected) % size == 0;
    const struct comparer *comparer = is_possible ? find_comparer(processor) : NULL;
    return comparer &&
           run(processor, comparer, (struct operands){actual, expected, bytes, kind}, comparison);
}
