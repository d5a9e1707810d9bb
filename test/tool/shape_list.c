/* Lists of shapes, as spreadsheets and people write them. */
#include "tool/support/tool.h"

static int add_kernel(void **state)
{
    use_new_cache(state);
    tool_add(idle_kernel(), "k", "A: u8[m], B: u8[seq_len], alpha: f32", "");
    return 0;
}

static struct outcome bench_file(const char *path)
{
    return tool_outcome("bench k alpha=1 --shapes '%s' --repetitions 1 --json", path);
}

static void assert_two_shapes(struct outcome outcome)
{
    if (outcome.status != 0) {
        fail_test("%s", outcome.err);
    }
    assert_string_equal(json_at(outcome.out, "shapes.0.symbol_values"),
                        "{\"m\":1,\"seq_len\":4096}");
    assert_string_equal(json_at(outcome.out, "shapes.1.symbol_values"),
                        "{\"m\":16,\"seq_len\":32000}");
    assert_string_equal(json_at(outcome.out, "shapes.1.label"), "m=16 seq_len=32000");
}

static void every_spelling_gives_the_same_shapes(void **state)
{
    (void)state;
    static const char *const lists[] = {
        "m,seq_len\n1,4096\n16,32000",
        "\xef\xbb\xbfm,seq_len\r\n1,4096\r\n16,32000\r\n",
        "m\tseq_len\r1\t4096\r16\t32000\r",
        "sep=:\nm:seq_len\n1:4096\n16:32000\n",
        "\"M\", \" Seq Len \"\n\"1\", \"4096\"\n=\"16\",32000\n",
        "[Draft] m, by layer\n\n,,\n,m,SEQ_LEN,,\n,1,4096,,\n,,,,\n,16,32000,,\n",
        "m,seq_len\n1.0,4096.0\n16.00,3.2000E+04\n",
        "m,seq_len\n1,\"4,096\"\n16,\"32,000\"\n",
        "m;seq_len\n1;4.096\n16;32.000\n",
        "m;seq_len;alpha\n1,0;4'096;0,5\n16;32\240000;1,250\n",
        "m,seq_len,alpha\n1,4096,1.125\n# joined\nm,seq_len,alpha\n16,32000,\n",
        "[{\"m\": 1, \"seq_len\": 4096},\r\n {\"m\": [16], \"seq_len\": 32000}]",
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct outcome outcome = bench_file(scratch_text("list", lists[i]));
        assert_two_shapes(outcome);
        assert_string_equal(outcome.err, "");
    }
}

static void utf16_is_read_with_or_without_its_mark(void **state)
{
    (void)state;
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"};
    const char *plain = scratch_text("list", "m\tseq_len\r\n1\t4096\r\n16\t32000\r\n");
    const char *wide = scratch_path("wide");
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        shell_output(format("iconv -f UTF-8 -t %s '%s' >'%s'", encodings[i], plain, wide));
        assert_two_shapes(bench_file(wide));
    }
}

static void other_columns_are_ignored_with_a_note(void **state)
{
    (void)state;
    struct outcome outcome = bench_file(scratch_text(
        "list", "layer\x1b,b,m,seq_len\n\"q, \"\"k\"\"\nand v\",2,1,4096\nhead,2,16,32000\n"));
    assert_two_shapes(outcome);
    assert_contains(outcome.err, "list:1: the column 'layer\\x1b'", "the column 'b'", "ignored");
}

static void section_titles_and_totals_are_no_shapes(void **state)
{
    (void)state;
    struct outcome outcome = bench_file(
        scratch_text("list", "layer,m,seq_len\nDecode\nq,1,4096\nTotal,1,4096\nhead,16,32000\n"));
    assert_two_shapes(outcome);
    assert_contains(outcome.err, "list:2: this row", "list:4: this row is a total");
}

static void what_is_wrong_or_ambiguous_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"m,seq_len\n1,2\n1,\"32,000\"\n", "list:3: seq_len",
         "'32,000' could mean 32000 or 32.000"},
        {"m,seq_len\n1,4.096\n", "list:2: seq_len", "'4.096' could mean"},
        {"m;seq_len;alpha\n1;2;1,250\n", "list:2: alpha", "'1,250' could mean"},
        {"m,seq_len\n1,1.05E+06\n", "list:2: seq_len", "'1.05E+06' is not a whole number"},
        {"m,seq_len\n1.5,2\n", "list:2: m", "'1.5' is not a whole number"},
        {"m,seq_len\n1,\"1,2,4\"\n", "list:2: seq_len", "'1,2,4' is not a number"},
        {"m,seq_len\n#N/A,2\n", "list:2: m", "'#N/A' is not a number"},
        {"m,seq_len\n1,4,096\n", "list:2", "'096' lies beyond the last heading"},
        {"x,m,seq_len\n\"a\nb\",1,2\n,3,\n", "list:4", "give their values: seq_len"},
        {"m,length\n1,2\n", "list:2", "give their values: seq_len"},
        {"m,M,seq_len\n1,2,3\n", "list:1", "columns 1 and 2 are both m"},
        {"m,seq_len\n1,2\n\"3,4\n", "list:3", "never ends"},
        {"1,2\n", "list:1", "m, seq_len, A, B, alpha"},
        {"", "list:1", "no row names a symbol"},
        {"m,seq_len\n", "list", "lists no shapes"},
        {"[{\"m\": 1, \"seq_len\": 2},\n {\"m\": null}]", "list:2", "expected a number"},
        {"# calls\n{\"record\":1,\"overflow\":0}\n", "list:1", "each line of a record"},
        {"PK\x03\x04\x81\x8d", "list", "from a spreadsheet as CSV"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = bench_file(scratch_text("list", cases[i][0]));
        assert_contains(outcome.err, cases[i][1], cases[i][2]);
        assert_int_equal(outcome.status, 1);
    }
}

#define GEMM(dtype) "A: " dtype "[m, 8], optional bias: " dtype "[8], out C: f32[m]"

static void a_dtype_column_chooses_among_the_variants(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "gemm", GEMM("bf16"), "");
    const char *list = scratch_text("list.csv", "m,DType\n1,torch.bfloat16\n2,FP16\n");
    struct outcome checked = tool_reports_failure("check gemm --shapes '%s' --target host", list);
    assert_contains(checked.out, "1 of 2 shapes", "m=2", "A has dtype f16, expected bf16");
    assert_contains(tool_reports_failure("bench gemm --shapes '%s'", list).err,
                    "no variant fits 1");

    const char *half = tool_add(idle_kernel(), "gemm", GEMM("f16"), "--append");
    tool_succeeds("check gemm --shapes '%s' --target host", list);
    tool_succeeds("check gemm --shapes '%s' --target host --signature '" GEMM("f16") "'", list);
    const char *report = tool_succeeds("bench gemm --shapes '%s' --repetitions 1 --json", list);
    assert_string_equal(json_at(report, "shapes.1.label"), "m=2 dtype=f16");
    assert_contains(json_at(report, "shapes.1.winner"), format("%.12s", half));

    assert_contains(
        tool_fails("check gemm --shapes '%s' --target host", scratch_text("l", "m,dtype\n1,big\n")),
        "l:2: dtype: 'big' is no dtype");
    assert_contains(tool_fails("check gemm --shapes '%s' --target host",
                               scratch_text("l", "m,out_dtype\n1,f16")),
                    "the column 'out_dtype' is no symbol");
}

static void true_and_false_pass_an_optional_tensor_or_leave_it_out(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "linear", "A: f16[m, 8], bias: f16[8], out C: f32[m] where m == 2", "");
    const char *list = scratch_text("list.csv", "m,bias\n1,FALSE\n2,True\n");
    assert_contains(tool_fails("check linear --shapes '%s' --target host", list),
                    "bias is False, but no variant");

    const char *needs_none = compile_kernel("int call(void *a, void *bias) { return bias != 0; }");
    tool_add(needs_none, "linear", GEMM("f16") " where m == 1", "--append");
    tool_succeeds("bench linear bias=zeros --shapes '%s' --repetitions 1", list);
    tool_add(idle_kernel(), "linear", GEMM("f16"), "--replace");
    tool_succeeds("check linear --shapes '%s' --target host", list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_shapes),
        cmocka_unit_test(utf16_is_read_with_or_without_its_mark),
        cmocka_unit_test(other_columns_are_ignored_with_a_note),
        cmocka_unit_test(section_titles_and_totals_are_no_shapes),
        cmocka_unit_test(what_is_wrong_or_ambiguous_is_refused_with_its_line),
        cmocka_unit_test(a_dtype_column_chooses_among_the_variants),
        cmocka_unit_test(true_and_false_pass_an_optional_tensor_or_leave_it_out),
    };
    return cmocka_run_group_tests(tests, add_kernel, NULL);
}
