/* Whatever the launch path's fast check accepts, the full check accepts with the same frame. */
#include <string.h>

#include "lib/harness/harness.h"
#include "model/fast_check.h"
#include "model/match.h"

enum { SIGNATURES = 4000, CALLS_PER_SIGNATURE = 60, MAX_TEST_PARAMS = 5, MAX_TEST_ARGS = 16 };

struct random_call {
    tc_arg args[MAX_TEST_ARGS];
    size_t count;
    tc_tensor tensors[MAX_TEST_PARAMS];
    tc_shape shapes[MAX_TEST_PARAMS];
};

static const char *pick(const char *const choices[], size_t count)
{
    return choices[random_below(count)];
}

static void add_axes(struct text *text, size_t rank, const char *const choices[], size_t count)
{
    text_add(text, "[");
    for (size_t axis = 0; axis < rank; axis++) {
        text_add(text, "%s%s", axis > 0 ? ", " : "", pick(choices, count));
    }
    text_add(text, "]");
}

static void add_tensor(struct text *text, size_t index)
{
    static const char *const roles[] = {"", "", "", "out", "inout", "optional", "workspace"};
    static const char *const dtypes[] = {"f32", "f16", "u8", "u4", "f64x2"};
    static const char *const extents[] = {
        "m",         "m",     "n",     "n",     "k",     "1",     "4",     "0",
        "m + 1",     "2 + n", "k - 1", "2 * m", "m * n", "m - m", "1 * k", "ceildiv(n, 4)",
        "min(m, 3)", "65536"};
    static const char *const strides[] = {"1", "1", "s", "s", "n", "0", "8", "s + 1", "2 * s"};
    size_t rank = random_below(4);
    text_add(text, "%s p%zu: %s", pick(roles, COUNT_OF(roles)), index,
             pick(dtypes, COUNT_OF(dtypes)));
    add_axes(text, rank, extents, COUNT_OF(extents));
    if (one_in(4)) {
        text_add(text, " strides ");
        add_axes(text, rank, strides, COUNT_OF(strides));
    }
    text_add(text, "%s%s", one_in(8) ? " align 64" : "", one_in(8) ? " wide" : "");
}

static void make_signature(struct text *text)
{
    static const char *const others[] = {"k: i32", "n: i64", "m: u8",   "s: i16",      "flag: bool",
                                         "a: f32", "h: f16", "p: f32*", "out q: void*"};
    static const char *const clauses[] = {"m % 2 == 0", "n <= 64",    "m: i64",    "s: i64",
                                          "k: i8",      "s % 4 == 0", "m // k > 0"};
    size_t count = 1 + random_below(MAX_TEST_PARAMS);
    for (size_t i = 0; i < count; i++) {
        text_separate(text, ", ");
        if (one_in(4)) {
            text_add(text, "%s", pick(others, COUNT_OF(others)));
        } else {
            add_tensor(text, i);
        }
    }
    if (one_in(3)) {
        text_add(text, " where %s", pick(clauses, COUNT_OF(clauses)));
    }
}

static int64_t random_size(void)
{
    static const int64_t edges[] = {0,
                                    -1,
                                    127,
                                    128,
                                    255,
                                    256,
                                    46341,
                                    65536,
                                    INT32_MAX,
                                    INT64_C(1) << 31,
                                    INT64_C(1) << 32,
                                    INT64_C(1) << 49,
                                    INT64_C(1) << 62,
                                    INT64_MAX,
                                    INT64_MIN};
    return one_in(6) ? edges[random_below(COUNT_OF(edges))] : (int64_t)(1 + random_below(8));
}

/* Neither check reads through an address. */
static void *random_address(void)
{
    uintptr_t aligned = 256 * (1 + random_below(1000));
    return one_in(40) ? NULL : (void *)(aligned + (one_in(20) ? 1U << random_below(7) : 0));
}

static int64_t value_of(const struct expr *expr, const int64_t *words)
{
    int64_t value;
    return expr_evaluate(expr, words, &value) && !one_in(40) ? value : random_size();
}

/* Mostly what the parameter asks for, given these values of the symbols. */
static void make_tensor(const struct param *param, const int64_t *words, tc_device device,
                        tc_tensor *tensor, tc_shape *shape)
{
    *shape = (tc_shape){0};
    *tensor = (tc_tensor){
        .data = random_address(),
        .device = one_in(50) ? (tc_device){TC_DEVICE_CUDA, 1} : device,
        .ndim = one_in(50) ? (int32_t)random_below(4) : param->info.ndim,
        .dtype = one_in(30) ? TC_U8 : param->info.dtype,
        .shape = one_in(100) ? NULL : shape->shape,
        .strides = one_in(param->strides[0] ? 6 : 2) ? NULL : shape->strides,
        .byte_offset = one_in(10) ? 1U << random_below(9) : 0,
    };
    int64_t compact = 1;
    for (int axis = param->info.ndim - 1; axis >= 0; axis--) {
        shape->shape[axis] = value_of(param->shape[axis], words);
        if (param->strides[axis]) {
            shape->strides[axis] = value_of(param->strides[axis], words);
        } else {
            shape->strides[axis] = one_in(20) ? random_size() : compact;
        }
        compact = (int64_t)((uint64_t)compact * (uint64_t)shape->shape[axis]);
    }
}

static tc_arg make_arg(const struct param *param, const int64_t *words, const tc_tensor *tensor,
                       bool is_raw)
{
    if (one_in(60)) {
        return one_in(2) ? tc_arg_none() : tc_arg_int(random_size());
    }
    if (param->info.kind == TC_PARAM_INT) {
        return tc_arg_int(one_in(20) ? random_size() : words[param->slot]);
    }
    if (param->info.kind == TC_PARAM_FLOAT) {
        return tc_arg_float((double)random_size() / 3);
    }
    bool as_pointer = param->info.kind == TC_PARAM_POINTER ? one_in(2) : is_raw != one_in(40);
    return as_pointer ? tc_arg_pointer(random_address()) : tc_arg_tensor(tensor);
}

static void make_call(const struct signature *signature, tc_device device, struct random_call *call)
{
    int64_t words[FRAME_WORDS] = {0};
    for (size_t i = 0; i < signature->symbol_count; i++) {
        words[signature->symbols[i]->slot] = random_size();
    }
    bool is_raw = one_in(3);
    call->count = signature->positional_count;
    for (size_t i = 0; i < call->count; i++) {
        const struct param *param = signature->positional[i];
        make_tensor(param, words, device, &call->tensors[i], &call->shapes[i]);
        call->args[i] = make_arg(param, words, &call->tensors[i], is_raw);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (!symbol->info.is_param && (is_raw || symbol->info.is_free) != one_in(40)) {
            call->args[call->count++] = tc_arg_int(words[symbol->slot]);
        }
    }
    if (signature->has_workspace != one_in(10)) {
        call->args[call->count++] = tc_arg_workspace(random_address(), one_in(4) ? 64 : SIZE_MAX);
    }
}

static void assert_same_word(const struct signature *signature, const char *name, int64_t fast,
                             int64_t full)
{
    if (fast != full) {
        fail_test("(%s): %s is %lld by the fast check, %lld by the full one", signature->text, name,
                  (long long)fast, (long long)full);
    }
}

static void assert_same_frame(const struct signature *signature, const struct frame *fast,
                              const struct frame *full)
{
    assert_same_word(signature, "writes_nothing", fast->writes_nothing, full->writes_nothing);
    for (size_t i = 0; i < signature->param_count; i++) {
        assert_same_word(signature, signature->params[i].info.name, fast->words[i], full->words[i]);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        assert_same_word(signature, symbol->info.name, fast->words[symbol->slot],
                         full->words[symbol->slot]);
    }
}

/* Returns how many calls the fast check accepted. */
static size_t try_calls(const struct signature *signature, struct arena *arena)
{
    tc_device device = {one_in(2) ? TC_DEVICE_HOST : TC_DEVICE_CUDA, 0};
    const struct fast_check *plan;
    assert_ok(fast_check_make(signature, device.device_type == TC_DEVICE_CUDA, arena, &plan));
    size_t accepted = 0;
    for (int round = 0; round < CALLS_PER_SIGNATURE; round++) {
        struct random_call call;
        make_call(signature, device, &call);
        struct frame fast;
        memset(&fast, 1, sizeof fast);
        enum fast_verdict outcome = fast_check_run(plan, call.args, call.count, &fast, device);
        struct frame full;
        struct match_request request = {
            signature, call.args, call.count, device, .purpose = MATCH_LAUNCH, .explain = true};
        enum verdict verdict = match_arguments(&request, &full);
        if (outcome == FAST_BREAKS_CONSTRAINT && verdict == FITS) {
            fail_test("(%s): only the fast check blames a constraint", signature->text);
        }
        if (outcome != FAST_FITS) {
            continue;
        }
        if (verdict != FITS) {
            fail_test("(%s): only the full check refuses: %s", signature->text, tc_last_error());
        }
        assert_same_frame(signature, &fast, &full);
        accepted++;
    }
    return accepted;
}

static void the_fast_check_implies_the_full_one(void **state)
{
    (void)state;
    size_t accepted = 0;
    random_seed(3);
    for (int round = 0; round < SIGNATURES; round++) {
        struct text text = {0};
        struct arena arena = {0};
        const struct signature *signature;
        make_signature(&text);
        if (signature_parse(text_view(&text), NULL, &arena, &signature) == TC_OK) {
            accepted += try_calls(signature, &arena);
        }
        arena_free(&arena);
        text_free(&text);
    }
    /* A check that accepted nothing would pass the rest. */
    assert_true(accepted > SIGNATURES * CALLS_PER_SIGNATURE / 10);
}

static void assert_fast(const char *text, const char *args)
{
    struct arena arena = {0};
    const struct signature *signature;
    const struct fast_check *plan;
    struct call call = call_of(args);
    struct frame frame;
    assert_ok(signature_parse(text, NULL, &arena, &signature));
    assert_ok(fast_check_make(signature, false, &arena, &plan));
    const tc_device host = {TC_DEVICE_HOST, 0};
    assert_int_equal(fast_check_run(plan, call.args, call.count, &frame, host), FAST_FITS);
    arena_free(&arena);
}

static void everyday_calls_take_the_fast_path(void **state)
{
    (void)state;
    const char *gemm = "a: f16[m, 8], b: f16[8, 4], out c: f16[m, 4], alpha: f32 where m % 2 == 0";
    assert_fast(gemm, "f16[2, 8], f16[8, 4] strides [4, 1], f16[2, 4], 0.5");
    assert_fast(gemm, "pointer, pointer, pointer, 0.5, 2");
    assert_fast("x: f32[m, 8] strides [s, 1], rows: i32[m + 1]",
                "f32[2, 8] strides [16, 1], i32[3]");
    assert_fast("out y: f32[n], workspace w: f32[n]", "f32[4], workspace 16");
}

/* Returns how many calls the second signature decided without reading them. */
static size_t try_reruns(const struct signature *first, const struct signature *second,
                         struct arena *arena)
{
    const tc_device host = {TC_DEVICE_HOST, 0};
    const struct fast_check *plans[2];
    assert_ok(fast_check_make(first, false, arena, &plans[0]));
    assert_ok(fast_check_make(second, false, arena, &plans[1]));
    size_t decided = 0;
    for (int round = 0; round < CALLS_PER_SIGNATURE; round++) {
        struct random_call call;
        struct frame shared;
        struct frame own;
        make_call(first, host, &call);
        if (fast_check_run(plans[0], call.args, call.count, &shared, host) == FAST_UNSURE) {
            continue;
        }
        enum fast_verdict verdict =
            fast_check_rerun(plans[1], plans[0], call.args, call.count, &shared);
        if (verdict != FAST_UNSURE) {
            assert_int_equal(verdict, fast_check_run(plans[1], call.args, call.count, &own, host));
            decided++;
        }
        if (verdict == FAST_FITS) {
            assert_same_frame(second, &shared, &own);
        }
    }
    return decided;
}

static void a_rerun_agrees_with_a_check_of_its_own(void **state)
{
    (void)state;
    size_t decided = 0;
    random_seed(4);
    for (int round = 0; round < SIGNATURES; round++) {
        struct text text = {0};
        struct arena arena = {0};
        const struct signature *first;
        const struct signature *second;
        make_signature(&text);
        char *changed = arena_string(&arena, text_view(&text));
        char *digit = strpbrk(changed + random_below(text.length + 1), "0123456789");
        if (digit) {
            *digit = "12468"[random_below(5)];
        }
        if (signature_parse(text_view(&text), NULL, &arena, &first) == TC_OK &&
            signature_parse(changed, NULL, &arena, &second) == TC_OK) {
            decided += try_reruns(first, second, &arena);
        }
        arena_free(&arena);
        text_free(&text);
    }
    assert_true(decided > SIGNATURES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_check_implies_the_full_one),
        cmocka_unit_test(everyday_calls_take_the_fast_path),
        cmocka_unit_test(a_rerun_agrees_with_a_check_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
