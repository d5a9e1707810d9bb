#include "spec.h"

#include <string.h>

#include <tilecache/write.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "../shapes/draft.h"
#include "base/utf8.h"
#include "model/target.h"
#include "space.h"

enum { DEFAULT_BUILD_TIMEOUT = 600 };

static const char *const spec_keys[] = {
    "name",      BUILD_SPEC_KEYS, "entries",     "from",        "space",     "constraints",
    "default",   "target",        "shapes",      "inputs",      "reference", "checker",
    "tolerance", "search",        "warmup",      "repetitions", "timeout",   "l2",
    "seed",      "build_timeout", "description", NULL,
};

static tc_status read_name(struct node node, struct spec *spec)
{
    TRY(node_text(node, &spec->name));
    const char *name = spec->name;
    if (!name) {
        return fail_at(node, "the spec needs one");
    }
    if (name[0] == '\0' || name[0] == '@' || strlen(name) > TC_MAX_NAME_SIZE ||
        !utf8_is_printable(name)) {
        return fail_at(node, "expected one line of up to %d bytes that does not start with '@'",
                       TC_MAX_NAME_SIZE);
    }
    return TC_OK;
}

bool is_build_target(const char *text)
{
    if (same_text(text, "host")) {
        return true;
    }
    struct target target;
    bool is_one_gpu = starts_with(text, "sm_") && !strchr(text, ',');
    return is_one_gpu && is_safe_for_a_shell(text) && target_parse(text, &target) == TC_OK;
}

static tc_status read_target(struct node node, struct spec *spec)
{
    TRY(node_text(node, &spec->target));
    if (spec->target && !is_build_target(spec->target)) {
        return fail_at(node, "expected one such as sm_90a, or host; AMD GPUs cannot be tuned");
    }
    return TC_OK;
}

static tc_status read_method(struct node root, struct method *method)
{
    *method = default_method;
    for (const struct option *const *option = method_options; *option; option++) {
        struct node node = node_member(root, (*option)->name + strlen("--"));
        const char *text =
            json_is_boolean(node.value) ? json_text(node.value) : setting_text(node.value);
        if (node.value && method_set(method, *option, text) != TC_OK) {
            return fail_at(node, "it %s", tc_last_error());
        }
    }
    return TC_OK;
}

static tc_status read_tolerance(struct node node, struct tolerance *tolerance)
{
    static const char *const keys[] = {"rtol", "atol", "mismatches", NULL};
    *tolerance = default_tolerance;
    TRY(node.value ? node_check_members(node, keys) : TC_OK);
    TRY(node_number(node_member(node, "rtol"), 0, 0.999, &tolerance->rtol));
    TRY(node_number(node_member(node, "atol"), 0, 1e30, &tolerance->atol));
    return node_number(node_member(node, "mismatches"), 0, 0.5, &tolerance->mismatches);
}

static tc_status read_checker(struct node node, struct spec *spec)
{
    const char *const *argv = NULL;
    tc_status status = node_texts(node, &argv);
    if (status != TC_OK || !argv) {
        return status;
    }
    spec->checker = (struct checker){argv, spec->document.directory};
    json_t *values = new_object();
    set_text(values, "directory", "");
    if (!argv[0]) {
        return fail_at(node, "the list is empty");
    }
    status = template_fill_all(argv, values, &argv);
    return status == TC_OK ? TC_OK : fail_at(node, "%s", tc_last_error());
}

static tc_status try_config(const struct build_spec *build_spec, const json_t *config,
                            struct build_spec *filled)
{
    return build_spec_fill(build_spec, build_spec_values(config, "host", "output"), filled);
}

static tc_status read_reference(struct node node, struct spec *spec)
{
    static const char *const keys[] = {BUILD_SPEC_KEYS, "config", NULL};
    if (!node.value || json_is_string(node.value)) {
        return node_text(node, &spec->reference_name);
    }
    struct node config = node_member(node, "config");
    tc_status status = node_check_members(node, keys);
    if (status == TC_OK && config.value) {
        status = space_check_config(config);
    }
    if (status == TC_OK) {
        status = build_spec_read(node, spec->build_spec.signature, &spec->reference);
    }
    spec->reference_config = config.value ? config.value : new_object();
    struct build_spec filled;
    return status == TC_OK ? try_config(&spec->reference, spec->reference_config, &filled) : status;
}

static tc_status try_configs(struct spec *spec)
{
    json_t *signatures = new_object();
    for (size_t i = 0; i < json_array_size(spec->configs); i++) {
        json_t *config = json_array_get(spec->configs, i);
        struct build_spec filled;
        tc_status status = try_config(&spec->build_spec, config, &filled);
        if (status != TC_OK) {
            error_append(" (with %s)", space_label(config, space_constants(spec->configs)));
            return status;
        }
        if (filled.signature && !json_object_get(signatures, filled.signature)) {
            set_flag(signatures, filled.signature, true);
            status = draft_add(&spec->drafts, filled.signature);
        }
        if (status != TC_OK) {
            return status;
        }
    }
    return TC_OK;
}

static tc_status read_default(struct node node, struct spec *spec)
{
    spec->default_config = node.value;
    return node.value ? space_check_config(node) : TC_OK;
}

static tc_status read_candidates(struct node root, struct spec *spec)
{
    TRY(build_spec_read(root, NULL, &spec->build_spec));
    TRY(space_enumerate(node_member(root, "space"), node_member(root, "constraints"),
                        &spec->configs));
    TRY(try_configs(spec));
    TRY(read_default(node_member(root, "default"), spec));
    TRY(read_target(node_member(root, "target"), spec));
    return node_number(node_member(root, "build_timeout"), 0.001, 1e6, &spec->build_timeout);
}

static tc_status read_checks(struct node root, struct spec *spec)
{
    TRY(read_reference(node_member(root, "reference"), spec));
    TRY(read_checker(node_member(root, "checker"), spec));
    TRY(read_tolerance(node_member(root, "tolerance"), &spec->tolerance));
    return read_method(root, &spec->method);
}

tc_status spec_read(const char *path, struct spec *spec)
{
    *spec = (struct spec){.build_timeout = DEFAULT_BUILD_TIMEOUT};
    TRY(document_read(path, &spec->document));
    struct node root = document_root(&spec->document);
    TRY(node_check_members(root, spec_keys));
    TRY(read_name(node_member(root, "name"), spec));
    TRY(read_candidates(root, spec));
    TRY(read_checks(root, spec));
    return spec_read_shapes(root, spec);
}

tc_status spec_check_judgeable(const struct spec *spec, const struct shapes *shapes)
{
    bool has_judge = spec->reference_name || spec->reference_config || spec->checker.argv;
    for (size_t i = 0; !has_judge && i < shapes->count; i++) {
        if (shapes->items[i].expected.count == 0) {
            return fail(TC_ERROR_ARGUMENT,
                        "%s: nothing says what is correct here; give the spec a \"reference\" or a "
                        "\"checker\", or the shape its \"expected\" files",
                        shapes->items[i].origin);
        }
    }
    return TC_OK;
}
