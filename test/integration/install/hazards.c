/* The page on hazards names only tests that exist, and that their programs run. */
#include <string.h>

#include "support/test.h"

/* The cell is a file in backticks and then its tests, any number of times. */
static void check_cell(char *cell)
{
    const char *source = "";
    const char *before = strsep(&cell, "`");
    assert_non_null(cell);
    for (; cell; before = strsep(&cell, "`")) {
        const char *word = strsep(&cell, "`");
        if (strchr(word, '/')) {
            source = read_file(format("test/%s", word), NULL);
            assert_int_equal(strstr(before, "**GPU**") != NULL, strstr(word, "gpu/") == word);
        } else if (!strstr(source, format("_test(%s)", word))) {
            fail_test("the file named before %s does not run such a test", word);
        }
    }
}

static void every_test_that_the_page_names_is_run(void **state)
{
    (void)state;
    char *rows = strstr(read_file("docs/hazards.md", NULL), "---|\n");
    assert_non_null(rows);
    strsep(&rows, "\n");
    do {
        char *row = strsep(&rows, "\n");
        row[strlen(row) - 1] = '\0';
        check_cell(strrchr(row, '|'));
    } while (rows && rows[0] == '|');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_test_that_the_page_names_is_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
