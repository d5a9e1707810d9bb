/* Random signatures that are valid by construction, held against what they were made from. */
#include <inttypes.h>

#include "lib/harness/harness.h"
#include "model/signature.h"

enum { ROUNDS = 5000, SYMBOL_COUNT = 3, MAX_DEPTH = 4, MAX_TENSORS = 4, MAX_AXES = 3 };

__extension__ typedef __int128 wide;

static const char *const symbols[SYMBOL_COUNT] = {"a", "b", "c"};

static const char *random_space(void)
{
    static const char *const spaces[] = {"", "", " ", "\t", "\n  "};
    return spaces[random_below(COUNT_OF(spaces))];
}

static int64_t random_value(void)
{
    static const int64_t edges[] = {INT32_MAX, INT64_MAX, -INT64_MAX, 1LL << 32, 1LL << 62};
    return one_in(8) ? edges[random_below(COUNT_OF(edges))] : (int64_t)random_below(19) - 9;
}

static wide divide_down(wide a, wide b)
{
    wide remainder = (a % b + b) % b;
    return (a - remainder) / b;
}

/* As Python would, with no limit on the size. `b` is not 0 if it divides. */
static wide apply(enum operation operation, wide a, wide b)
{
    switch (operation) {
    case EXPR_ADD:
        return a + b;
    case EXPR_SUBTRACT:
        return a - b;
    case EXPR_MULTIPLY:
        return a * b;
    case EXPR_DIVIDE:
        return divide_down(a, b);
    case EXPR_MODULO:
        return a - b * divide_down(a, b);
    case EXPR_CEILDIV:
        return -divide_down(-a, b);
    case EXPR_MIN:
        return a < b ? a : b;
    default:
        return a > b ? a : b;
    }
}

struct sum {
    struct text text;
    int64_t values[SYMBOL_COUNT];
    bool is_undefined; /* some step overflows, or divides by 0 */
};

/* Writes every parenthesis, so that printing must work out which are needed. Gives the value. */
static int64_t add_expression(struct sum *sum, int depth)
{
    static const char *const spellings[][2] = {
        [EXPR_ADD] = {"", "+"},     [EXPR_SUBTRACT] = {"", "-"}, [EXPR_MULTIPLY] = {"", "*"},
        [EXPR_DIVIDE] = {"", "//"}, [EXPR_MODULO] = {"", "%"},   [EXPR_CEILDIV] = {"ceildiv", ","},
        [EXPR_MIN] = {"min", ","},  [EXPR_MAX] = {"max", ","},
    };
    if (depth == MAX_DEPTH || one_in(3)) {
        size_t symbol = random_below(SYMBOL_COUNT + 1);
        if (symbol < SYMBOL_COUNT) {
            text_add(&sum->text, "%s", symbols[symbol]);
            return sum->values[symbol];
        }
        int64_t number = random_value();
        text_add(&sum->text, "%" PRId64, number);
        return number;
    }
    enum operation operation = (enum operation)(EXPR_ADD + random_below(EXPR_MAX - EXPR_ADD + 1));
    text_add(&sum->text, "%s(%s", spellings[operation][0], random_space());
    int64_t left = add_expression(sum, depth + 1);
    text_add(&sum->text, "%s%s", spellings[operation][1], random_space());
    int64_t right = add_expression(sum, depth + 1);
    text_add(&sum->text, ")");

    bool divides = operation >= EXPR_DIVIDE && operation <= EXPR_CEILDIV;
    if (divides && right == 0) {
        sum->is_undefined = true;
        return 0;
    }
    wide value = apply(operation, left, right);
    sum->is_undefined |= value != (int64_t)value;
    return (int64_t)value;
}

static void expressions_keep_their_value_when_printed(void **state)
{
    (void)state;
    int defined_count = 0;
    random_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct sum sum = {0};
        for (size_t i = 0; i < SYMBOL_COUNT; i++) {
            sum.values[i] = random_value();
        }
        text_add(&sum.text, "a: i64, b: i64, c: i64 where a == ");
        int64_t expected = add_expression(&sum, 0);

        struct arena arena = {0};
        const struct signature *written;
        const struct signature *printed;
        assert_ok(signature_parse(text_finish(&sum.text, &arena), NULL, &arena, &written));
        assert_ok(signature_parse(written->text, NULL, &arena, &printed));
        int64_t value = 0;
        bool is_defined = expr_evaluate(printed->constraints[0].test->right, sum.values, &value);
        if (is_defined == sum.is_undefined || (is_defined && value != expected)) {
            fail_test("%s gives %" PRId64 ", expected %" PRId64, written->text, value, expected);
        }
        defined_count += is_defined;
        arena_free(&arena);
    }
    assert_in_range(defined_count, ROUNDS / 2, ROUNDS - 1);
}

/* One signature in two spellings. */
struct pair {
    struct text canonical;
    struct text loose;
};

static void add_both(struct pair *pair, const char *canonical, const char *loose)
{
    text_add(&pair->canonical, "%s", canonical);
    text_add(&pair->loose, "%s%s", loose, random_space());
}

static void add_axes(struct pair *pair, size_t rank)
{
    static const char *const axes[][2] = {
        {"64", "(64)"},
        {"m", "m"},
        {"n + 1", "n+1"},
        {"2 * m - 1", "((2*m)-1)"},
        {"m * (n + 2)", "m*(n+2)"},
        {"ceildiv(n, 8)", "triton.cdiv(n,8)"},
    };
    add_both(pair, "[", "[");
    for (size_t axis = 0; axis < rank; axis++) {
        const char *const *spellings = axes[random_below(COUNT_OF(axes))];
        add_both(pair, axis > 0 ? ", " : "", axis > 0 ? "," : "");
        add_both(pair, spellings[0], spellings[1]);
    }
    add_both(pair, "]", "]");
}

static void add_tensor(struct pair *pair, const char *name)
{
    static const char *const roles[][2] = {
        {"", "in "},
        {"out ", "out "},
        {"inout ", "inout "},
        {"zeroed out ", "zeroed  out "},
        {"unknown ", "unknown "},
        {"workspace ", "workspace "},
        {"optional ", "optional in "},
    };
    static const char *const dtypes[][2] = {
        {"f16", "float16"},
        {"bf16", "torch.bfloat16"},
        {"u8", "uint8"},
        {"f8e4m3", "float8_e4m3fn"},
    };
    const char *const *role = roles[random_below(COUNT_OF(roles))];
    const char *const *dtype = dtypes[random_below(COUNT_OF(dtypes))];
    add_both(pair, ", ", ",");
    add_both(pair, role[0], role[1]);
    add_both(pair, name, name);
    add_both(pair, ": ", ":");
    add_both(pair, dtype[0], dtype[1]);
    add_axes(pair, random_below(MAX_AXES + 1));
    if (one_in(3)) {
        add_both(pair, " align 128", "align 128");
    }
}

/* Ids hash the canonical text, so no way of spelling a signature may leave a trace in it. */
static void every_spelling_gives_the_canonical_text(void **state)
{
    (void)state;
    static const char *const names[MAX_TENSORS] = {"x", "out", "f16", "align"};
    random_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        struct pair pair = {0};
        add_both(&pair, "out y: f32[m, n]", "out y:float32[m,n]");
        for (size_t i = random_below(MAX_TENSORS + 1); i < MAX_TENSORS; i++) {
            add_tensor(&pair, names[i]);
        }
        if (one_in(2)) {
            add_both(&pair, " where m % 16 == 0", " where (m%16)==0");
        }
        struct arena arena = {0};
        const char *canonical = text_finish(&pair.canonical, &arena);
        const char *const texts[] = {canonical, text_finish(&pair.loose, &arena)};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            const struct signature *signature;
            assert_ok(signature_parse(texts[i], NULL, &arena, &signature));
            assert_string_equal(signature->text, canonical);
        }
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_keep_their_value_when_printed),
        cmocka_unit_test(every_spelling_gives_the_canonical_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
