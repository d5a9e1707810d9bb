/* The signature language: what it accepts, its canonical form, its errors and its limits. */
#include <string.h>

#include "lib/harness/harness.h"
#include "model/signature.h"

static tc_status try_parse(const char *text, const char *refinement, const char **canonical)
{
    struct arena arena = {0};
    const struct signature *signature;
    tc_status status = signature_parse(text, refinement, &arena, &signature);
    *canonical = status == TC_OK ? format("%s", signature->text) : "";
    arena_free(&arena);
    return status;
}

static void assert_refines_to(const char *text, const char *refinement, const char *expected)
{
    const char *canonical;
    assert_ok(try_parse(text, refinement, &canonical));
    assert_string_equal(canonical, expected);
    assert_ok(try_parse(expected, NULL, &canonical));
    assert_string_equal(canonical, expected);
}

static void assert_reads_as(const char *text, const char *expected)
{
    assert_refines_to(text, NULL, expected);
}

static void assert_canonical(const char *text)
{
    assert_reads_as(text, text);
}

static void assert_bad_refinement(const char *text, const char *refinement, const char *complaint)
{
    const char *canonical;
    assert_error(try_parse(text, refinement, &canonical), TC_ERROR_ARGUMENT, complaint);
}

static void assert_bad(const char *text, const char *complaint)
{
    assert_bad_refinement(text, NULL, complaint);
}

/* `count` items, each with its number between `before` and `after`. */
static const char *numbered(const char *before, const char *after, const char *separator, int count)
{
    const char *text = format("%s0%s", before, after);
    for (int i = 1; i < count; i++) {
        text = format("%s%s%s%d%s", text, separator, before, i, after);
    }
    return text;
}

static const char *repeated(char character, size_t count)
{
    return memset(scratch_memory(count + 1), character, count);
}

static void canonical_text_is_kept(void **state)
{
    (void)state;
    assert_canonical("");
    assert_canonical("A: f16[m, 1024], B: f16[1024, 1024], out C: f16[m, 1024], alpha: f32 "
                     "where m % 16 == 0, m <= 4096");
    assert_canonical("x: f32[], p: f32*, q: void*, n: i64, flag: bool, h: bf16");
    assert_canonical("x: f32[n, 64] strides [s, 1] align 128 wide");
    assert_canonical("optional bias: f32[n], zeroed out y: f32[n], zeroed workspace w: i32[n]");
    assert_canonical("in x: f32[n], y: f32[n]");
    assert_canonical("unknown x: f32[n], inout y: f32[n]");
    assert_canonical("x: f32[ceildiv(n, 8), min(n, 4), max(n - 1, 2)] where n: i64");
    assert_canonical("x: f32[(a + b) * c, a - (b - c), a // (b * c), a % b]");
    assert_canonical("x: f32[n] where n != 1, n < 9, n > 2, n >= 3");
    assert_canonical("a: f8e4m3[1], b: f8e5m2fnuz[1], c: f4e2m1x2[1], d: u1[8], e: f16x2[1]");
}

static void other_spellings_become_canonical(void **state)
{
    (void)state;
    assert_reads_as("  x:f32[ n,4 ],\n\tout   y :f32[n]", "x: f32[n, 4], out y: f32[n]");
    assert_reads_as("x: float16[n], y: torch.float8_e4m3fn[n]", "x: f16[n], y: f8e4m3[n]");
    assert_reads_as("in x: f32[n], out y: f32[n]", "x: f32[n], out y: f32[n]");
    assert_reads_as("unknown x: f32[n]", "x: f32[n]");
    assert_reads_as("x: f32[((n)), (a*b)+1]", "x: f32[n, a * b + 1]");
    assert_reads_as("x: f32[n] where n: i32", "x: f32[n]");
    assert_reads_as("x: f32[n] wide align 32", "x: f32[n] align 32 wide");
    assert_reads_as("out zeroed y: f32[n]", "zeroed out y: f32[n]");
    assert_reads_as("x: f32[n] where n > 1, n: i64", "x: f32[n] where n: i64, n > 1");
}

static void keywords_can_be_names(void **state)
{
    (void)state;
    assert_canonical("out: f32[n], in: f32[n], workspace: u8[n], where: i32, strides: i32");
    assert_canonical("out out: f32[min], optional optional: f32[max]");
}

static void syntax_errors_say_what_and_where(void **state)
{
    (void)state;
    assert_bad("x: f33[n]", "column 4");
    assert_bad("x: f33[n]", "expected a dtype");
    assert_bad("x", "expected ':' at the end");
    assert_bad("x: f32[n", "expected ',' or ']'");
    assert_bad("x: f32[n] y: f32[n]", "expected ','");
    assert_bad("x: f32[n / 2]", "'//'");
    assert_bad("x: f32[sqrt(n)]", "ceildiv, min and max");
    assert_bad("x: f32[0x10]", "decimal");
    assert_bad("x: f32[99999999999999999999]", "too large");
    assert_bad("x: f32[n] where n", "expected one of ==");
    assert_bad("output y: f32[n]", "in, out, inout");
    assert_bad("in out y: f32[n]", "'inout'");
}

static void contradictions_are_refused(void **state)
{
    (void)state;
    assert_bad("x: f32[n], x: f32[n]", "two parameters");
    assert_bad("x: f32[n, 4] strides [1]", "2 dimensions but 1 strides");
    assert_bad("x: f32[n] align 24", "power of two");
    assert_bad("x: f32[n] align 512", "up to 256");
    assert_bad("x: f32[-1]", "negative");
    assert_bad("out n: i32", "scalar");
    assert_bad("x: f8e4m3", "a scalar cannot be");
    assert_bad("zeroed x: f32[n]", "'out' or 'workspace'");
    assert_bad("zeroed out x: f32*", "needs a shape");
    assert_bad("optional workspace w: f32[4]", "cannot be optional");
    assert_bad("x: f32[alpha], alpha: f32", "not an integer parameter");
    assert_bad("n: i32 where n: i64", "two types");
    assert_bad("x: f32[n] where n: f32", "must be an integer");
    assert_bad("x: f32[n] where k > 0", "no parameter mentions");
}

static void limits_are_exact(void **state)
{
    (void)state;
    assert_canonical(numbered("p", ": f32*", ", ", 128));
    assert_bad(numbered("p", ": f32*", ", ", 129), "128 parameters");

    assert_canonical(format("where %s", numbered("s", ": i32", ", ", 128)));
    assert_bad(format("where %s", numbered("s", ": i32", ", ", 129)), "128 symbols");

    assert_canonical(format("n: i32 where %s", numbered("n != ", "", ", ", 128)));
    assert_bad(format("n: i32 where %s", numbered("n != ", "", ", ", 129)), "128 constraints");

    assert_canonical(format("x: f32[%s]", numbered("d", "", ", ", 8)));
    assert_bad(format("x: f32[%s]", numbered("d", "", ", ", 9)), "at most 8 dimensions");

    assert_reads_as(format("n: i32%s", repeated(' ', 65536 - 6)), "n: i32");
    assert_bad(format("n: i32%s", repeated(' ', 65536 - 5)), "65536 bytes");

    assert_reads_as(format("x: f32[%sn%s]", repeated('(', 64), repeated(')', 64)), "x: f32[n]");
    assert_bad(format("x: f32[%sn%s]", repeated('(', 65), repeated(')', 65)), "64 deep");
}

static void deep_expressions_do_not_overflow_the_stack(void **state)
{
    (void)state;
    assert_bad(format("x: f32[%s", repeated('(', 60000)), "64 deep");
    assert_bad(format("x: f32[%sn]", repeated('-', 60000)), "64 deep");
    assert_bad(format("x: f32[%s]", numbered("", "", " + ", 500)), "64 deep");
}

static void refinement_adds_what_producers_leave_out(void **state)
{
    (void)state;
    const char *base = "X: f16[m, 64], P: void*, C: f16[m, 64]";
    assert_refines_to(base, "", base);
    assert_refines_to(base, "out C, X: strides [s, 1] align 32 where m % 16 == 0",
                      "X: f16[m, 64] strides [s, 1] align 32, P: void*, out C: f16[m, 64] "
                      "where m % 16 == 0");
    assert_refines_to(base, "zeroed out C: f16[m, 64], optional P: i32[m + 1]",
                      "X: f16[m, 64], optional P: i32[m + 1], zeroed out C: f16[m, 64]");
}

static void refinement_cannot_change_the_record(void **state)
{
    (void)state;
    const char *base = "X: f16[m, 64], P: f32*";
    assert_bad_refinement(base, "out Y", "no such parameter");
    assert_bad_refinement(base, "X: f32[m, 64]", "not the type on record");
    assert_bad_refinement(base, "X: f16[m, 128]", "not the type on record");
    assert_bad_refinement(base, "P: f16[m]", "not the type on record");
    assert_bad_refinement(base, "P: f32", "not the type on record");
}

/* A cache stores canonical text, so text that did not read back would lose the entry. */
static void whatever_parses_reads_back_the_same(void **state)
{
    (void)state;
    static const char *const tokens[] = {
        "optional", "x", ":", "f16", "[",  "m",       ",", "-", "2",     "*",  "(",
        "k",        "-", "1", ")",   "]",  "strides", "[", "s", ",",     "1",  "]",
        ",",        "k", ":", "i64", ",",  "out",     "y", ":", "u4",    "[",  "max",
        "(",        "m", ",", "k",   ")",  "//",      "8", "]", "align", "32", "wide",
        "where",    "m", "%", "16",  "==", "0",       ",", "s", ":",     "i64"};
    int accepted = 0;
    random_seed(1);
    for (int round = 0; round < 20000; round++) {
        struct text text = {0};
        for (size_t i = 0; i < COUNT_OF(tokens); i++) {
            const char *other = tokens[random_below(COUNT_OF(tokens))];
            text_add(&text, "%s ", one_in(30) ? other : tokens[i]);
        }
        const char *canonical;
        tc_status status = try_parse(text_view(&text), NULL, &canonical);
        text_free(&text);
        if (status == TC_OK) {
            assert_canonical(canonical);
            accepted++;
        } else {
            assert_error(status, TC_ERROR_ARGUMENT, "signature");
        }
    }
    assert_in_range(accepted, 1000, 19000);
}

static void pasted_text_is_read_or_explained(void **state)
{
    (void)state;
    assert_reads_as("x:\u00a0f32[n],\u202fout\u3000y: f32[\u200bn]\u2028",
                    "x: f32[n], out y: f32[n]");
    assert_reads_as("x: f32[n, triton.cdiv(n, 8), T.min(n, 4)]",
                    "x: f32[n, ceildiv(n, 8), min(n, 4)]");
    assert_bad("x:\u00a0f32[n \u2212 1]",
               "at column 10, near \"\u2212 1]\"; the character there is U+2212");
    assert_bad("x: f32[?],\r\ny: f32", "near \"?],\"");
    assert_bad("x\uff1a f32[n]", "U+FF1A");
    assert_bad("x: f32[\xe2", "U+FFFD");
    assert_bad("x: f32[n]\xa0", "U+FFFD");
    assert_bad("x: f32[?2345678901234567890123\u00e9\u00e9]", "23\u00e9\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(canonical_text_is_kept),
        cmocka_unit_test(other_spellings_become_canonical),
        cmocka_unit_test(keywords_can_be_names),
        cmocka_unit_test(syntax_errors_say_what_and_where),
        cmocka_unit_test(contradictions_are_refused),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(deep_expressions_do_not_overflow_the_stack),
        cmocka_unit_test(refinement_adds_what_producers_leave_out),
        cmocka_unit_test(refinement_cannot_change_the_record),
        cmocka_unit_test(whatever_parses_reads_back_the_same),
        cmocka_unit_test(pasted_text_is_read_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
