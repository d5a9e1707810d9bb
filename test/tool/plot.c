/* The SVG plot, as an XML parser sees it. Constraints decide the winners, and timing does not. */
#include <string.h>

#include "tool/support/tool.h"

#define TEXTS "//*[local-name()='text']"
#define STRIPS "//*[starts-with(@class, 'strip')]"

static void add_variant(const char *constraint, const char *config)
{
    tc_kernel_file file = {
        .path = idle_kernel(),
        .signature = format("x: u8[m, n] where %s", constraint),
        .config = config,
    };
    publish_file(current_cache(), "k", TC_WRITE_APPEND, file);
}

static void add_small_and_large(void)
{
    add_variant("m < 10", "{\"size\": \"small\"}");
    add_variant("m >= 10, m < 1000", "{\"size\": \"large\"}");
}

static const char *draw(const char *arguments)
{
    const char *path = scratch_path("plot.svg");
    if (run_shell("command -v xmllint").status != 0) {
        skip_because("xmllint is not installed");
    }
    tool_outcome("bench k %s --repetitions 1 --plot '%s'", arguments, path);
    shell_output(format("xmllint --noout '%s'", path));
    assert_lacks(read_file(path, NULL), "nan");
    assert_lacks(read_file(path, NULL), "inf");
    return path;
}

static const char *query(const char *plot, const char *xpath)
{
    char *answer = format("%s", shell_output(format("xmllint --xpath \"%s\" '%s'", xpath, plot)));
    answer[strcspn(answer, "\n")] = '\0';
    return answer;
}

static const char *count_texts(const char *plot, const char *text)
{
    return query(plot, format("count(" TEXTS "[.='%s'])", text));
}

static const char *strip(const char *plot, int number)
{
    return query(plot, format("string((" STRIPS ")[%d])", number));
}

static void a_sweep_shows_where_each_winner_takes_over(void **state)
{
    (void)state;
    add_small_and_large();
    const char *plot = draw("m=64,1,4,16,256 n=2");
    assert_string_equal(query(plot, "count(" STRIPS ")"), "2");
    assert_contains(strip(plot, 1), "small", "from m=1 n=2 to m=4 n=2");
    assert_contains(strip(plot, 2), "large", "from m=16 n=2 to m=256 n=2");
    assert_string_equal(count_texts(plot, "wins 3 shapes"), "1");
    assert_string_equal(count_texts(plot, "m"), "1");
    /* Only on a log axis do these five shapes take a fifth of the width each. */
    const char *share = "round(10 * (" STRIPS ")[1]/@width div sum(" STRIPS "/@width))";
    assert_string_equal(query(plot, share), "4");
}

static void other_symbols_get_panels_and_scattered_shapes_a_list(void **state)
{
    (void)state;
    add_small_and_large();
    const char *panels = draw("n=2,3 m=0,5,10,15");
    assert_string_equal(count_texts(panels, "n = 2"), "1");
    assert_string_equal(count_texts(panels, "n = 3"), "1");

    const char *rows = "m,n\n";
    for (int i = 1; i <= 200; i++) {
        rows = format("%s%d,%d\n", rows, i, i + 1);
    }
    const char *path = scratch_text("shapes.csv", rows);
    const char *list = draw(format("--shapes '%s'", path));
    assert_string_equal(query(list, "count(" TEXTS "[starts-with(., 'm=')])"), "200");
}

static void one_shape_gets_bars(void **state)
{
    (void)state;
    add_small_and_large();
    const char *plot = draw("m=1 n=1");
    assert_string_equal(query(plot, "count(//*[starts-with(@class, 'bar winner')])"), "1");
}

static void shapes_with_no_winner_are_owned_up_to(void **state)
{
    (void)state;
    add_small_and_large();
    assert_contains(strip(draw("m=1,5000 n=1"), 2), "no winner", "m=5000");
    assert_contains(read_file(draw("m=1,2,3,5000 n=1"), NULL), "No winner at 1 of the 4 shapes");
    assert_contains(read_file(draw("m=5000 n=1"), NULL), "No kernel passed at any shape");
}

static void text_stays_text(void **state)
{
    (void)state;
    add_variant("m < 10", "{\"a\": \"</text><script>&amp;]]>'\\u001b\\uffff\\u202e\"}");
    add_variant("m >= 10", format("{\"a\": \"%0500d\u00e9\"}", 0));
    const char *plot = draw("m=1,10,100 n=1");
    assert_string_equal(query(plot, "count(//*[local-name()='script'])"), "0");
    assert_contains(strip(plot, 1), "</text><script>&amp;]]>'");
    assert_contains(read_file(plot, NULL), "0\u2026<title>");

    const char *record =
        scratch_text("<\xff\x01&.jsonl",
                     "{\"name\":\"k\",\"args\":[{\"pointer\":true},{\"int\":1},{\"int\":1}]}\n"
                     "{\"name\":\"k\",\"args\":[{\"dtype\":\"<b a=\\\"\",\"shape\":[]}]}\n");
    assert_contains(strip(draw(format("--shapes '%s'", record)), 2), "<b a=\"", "<\\xff\\x01&");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(a_sweep_shows_where_each_winner_takes_over),
        tool_test(other_symbols_get_panels_and_scattered_shapes_a_list),
        tool_test(one_shape_gets_bars),
        tool_test(shapes_with_no_winner_are_owned_up_to),
        tool_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
