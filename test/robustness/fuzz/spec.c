/* Tuning specs, and the rules for make in which compilers list what they read. Nothing is built. */
#include "../../../src/tune/spec.h"
#include "../../../src/cli/memory.h"
#include "../../../src/cli/values.h"
#include "../../../src/tune/make_rule.h"
#include "../../../src/tune/space.h"
#include "robustness/fuzz/support/target.h"

static void check_make_rule(const struct bytes *rule)
{
    size_t total = 0;
    char *rest = rule->data;
    for (const char *name; (name = make_rule_take_name(&rest)) != NULL;) {
        assert_string_not_equal(name, "");
        total += strlen(name);
        assert_true(total <= rule->size);
    }
}

static void check_spec(const struct spec *spec)
{
    size_t count = json_array_size(spec->configs);
    assert_true(count > 0);
    json_t *config = json_array_get(spec->configs, random_below(count));
    assert_non_null(space_label(config, spec->configs));
    assert_true(space_config_has(config, config));

    struct build_spec filled;
    const json_t *values = build_spec_values(config, "host", "output");
    assert_ok(build_spec_fill(&spec->build_spec, values, &filled));
    assert_non_null(build_spec_facts(&filled));
    accepted(spec_check_judgeable(spec, &spec->shapes), BAD_TEXT);
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    if (find_part(&parts, "rule")) {
        check_make_rule(find_part(&parts, "rule"));
    }
    struct spec spec;
    const char *path = disk_write(disk_root(), "spec.json", find_part(&parts, ""));
    bool is_sound = accepted(spec_read(path, &spec), BAD_TEXT | BAD_FILE);
    if (is_sound) {
        check_spec(&spec);
    } else {
        assert_contains(tc_last_error(), "spec.json");
    }
    for (size_t i = 0; i < spec.drafts.count; i++) {
        entry_free((tc_entry *)spec.drafts.items[i]);
    }
    release_kept_json();
    memory_release();
    return is_sound;
}
