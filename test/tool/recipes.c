/* The specs under docs/examples are valid. */
#include "tool/support/tool.h"

/* The tuner misses its builds only after it has found nothing wrong with the spec or its shapes. */
static void every_recipe_has_a_valid_spec(void **state)
{
    (void)state;
    const char **specs = find_files("docs/examples/*/*.json");
    assert_non_null(specs[0]);
    const char *index = read_file("docs/examples/README.md", NULL);
    for (size_t i = 0; specs[i]; i++) {
        assert_contains(tool_fails("tune '%s' --only measure --target sm_90a", specs[i]),
                        "has no build of the reference");
        assert_contains(index, format("(%s)", specs[i] + sizeof "docs/examples"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(every_recipe_has_a_valid_spec),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
