#include "build_spec.h"

#include <string.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "abi/call/prototype.h"
#include "abi/description/description.h"
#include "base/utf8.h"
#include "model/signature.h"

/* Where a key's value goes: in either a text or a list of them. */
struct slot {
    const char *key;
    const char **text;
    const char *const **texts;
};

static const char *const no_texts[] = {NULL};

bool build_spec_is_cuda_source(const struct build_spec *build_spec)
{
    return build_spec->kind == FROM_SOURCE && ends_with(build_spec->source, ".cu");
}

static bool command_mentions(const struct build_spec *build_spec, const char *placeholder)
{
    for (size_t i = 0; build_spec->command[i]; i++) {
        if (strstr(build_spec->command[i], placeholder)) {
            return true;
        }
    }
    return false;
}

bool build_spec_needs_gpu_target(const struct build_spec *build_spec)
{
    return command_mentions(build_spec, "{target}") || build_spec_is_cuda_source(build_spec);
}

const char *build_spec_path(const struct build_spec *build_spec, const char *path)
{
    return path_from(build_spec->node.document->directory, path);
}

bool is_safe_for_a_shell(const char *text)
{
    while (is_word_character(*text) || (*text != '\0' && strchr("-+=,.:/@%", *text))) {
        text++;
    }
    return *text == '\0';
}

static tc_status read_members(struct node node, struct build_spec *build_spec)
{
    const struct slot members[] = {
        {"source", &build_spec->source, NULL},   {"compiler", &build_spec->compiler, NULL},
        {"from", &build_spec->from, NULL},       {"signature", &build_spec->signature, NULL},
        {"launch", &build_spec->launch, NULL},   {"refine", &build_spec->refine, NULL},
        {"grid", &build_spec->grid, NULL},       {"include", NULL, &build_spec->include},
        {"depends", NULL, &build_spec->depends}, {"version", NULL, &build_spec->version},
        {"entries", NULL, &build_spec->entries}, {"flags", NULL, &build_spec->flags},
        {"command", NULL, &build_spec->command},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        struct node member = node_member(node, members[i].key);
        if (members[i].text) {
            TRY(node_text(member, members[i].text));
        } else {
            *members[i].texts = no_texts;
            TRY(node_texts(member, members[i].texts));
        }
    }
    return TC_OK;
}

/* A key that would be ignored is more likely a mistake. */
static tc_status refuse_idle_keys(const struct build_spec *build_spec)
{
    static const char *const kinds[] = {"source", "command", "entries"};
    static const char *const idle[][10] = {
        [FROM_SOURCE] = {"refine", "grid", "version", "from"},
        [FROM_COMMAND] = {"flags", "include", "compiler", "from"},
        [FROM_ENTRIES] = {"flags", "include", "compiler", "signature", "launch", "space",
                          "constraints", "depends", "version"},
    };
    for (const char *const *key = idle[build_spec->kind]; *key; key++) {
        struct node member = node_member(build_spec->node, *key);
        if (member.value) {
            return fail_at(member, "it has no use with \"%s\"", kinds[build_spec->kind]);
        }
    }
    return TC_OK;
}

static tc_status check_source(const struct build_spec *build_spec)
{
    const char *source = build_spec->source;
    struct node node = node_member(build_spec->node, "source");
    if (!ends_with(source, ".c") && !ends_with(source, ".cc") && !ends_with(source, ".cpp") &&
        !ends_with(source, ".cu")) {
        return fail_at(node, "expected a .c, .cc, .cpp or .cu file; build others with \"command\"");
    }
    if (strchr(basename(source), '"') || !utf8_is_printable(source)) {
        return fail_at(node, "C cannot include a file of that name; rename it");
    }
    return TC_OK;
}

/* Only a producer's cache says what its kernel takes. */
static tc_status settle_signature(struct build_spec *build_spec, const char *fallback)
{
    if (build_spec->signature ||
        !(build_spec->source || command_mentions(build_spec, "{output}"))) {
        return TC_OK;
    }
    build_spec->signature = fallback;
    if (!fallback) {
        return fail_at(node_member(build_spec->node, "signature"), "%s needs one",
                       build_spec->source ? "a source" : "a command that writes {output}");
    }
    return TC_OK;
}

tc_status build_spec_read(struct node node, const char *signature, struct build_spec *build_spec)
{
    *build_spec = (struct build_spec){.node = node};
    TRY(read_members(node, build_spec));
    bool has_command = build_spec->command[0] != NULL;
    bool has_entries = build_spec->entries[0] != NULL;
    if ((build_spec->source != NULL) + has_command + has_entries != 1) {
        return fail_at(node, "give one of \"source\", \"command\" and \"entries\"");
    }
    if (build_spec->source) {
        TRY(check_source(build_spec));
    } else {
        build_spec->kind = has_command ? FROM_COMMAND : FROM_ENTRIES;
    }
    TRY(settle_signature(build_spec, signature));
    return refuse_idle_keys(build_spec);
}

json_t *build_spec_values(const json_t *config, const char *target, const char *output)
{
    json_t *values = keep_json(json_deep_copy(config));
    set_text(values, "config", json_text(config));
    set_text(values, "target", target);
    set_text(values, "output", output);
    return values;
}

static tc_status check_flags(const struct build_spec *filled)
{
    for (size_t i = 0; build_spec_is_cuda_source(filled) && filled->flags[i]; i++) {
        if (!is_safe_for_a_shell(filled->flags[i])) {
            return fail_at(node_item(node_member(filled->node, "flags"), i),
                           "nvcc would hand '%s' to a shell; use only letters, digits and "
                           "_-+=,.:/@%%, and put macros in \"space\"",
                           filled->flags[i]);
        }
    }
    return TC_OK;
}

static tc_status check_launch(const char *launch, const struct signature *signature,
                              struct arena *arena)
{
    if (strstr(launch, "<<<")) {
        struct launch_description description;
        return description_parse(launch, DESCRIBES_CUBIN, signature, arena, &description);
    }
    struct prototype prototype;
    TRY(prototype_parse(launch, &prototype));
    return prototype_bind(&prototype, signature);
}

static tc_status check_signature(const struct build_spec *filled)
{
    struct arena arena = {0};
    const struct signature *signature;
    const char *key = "signature";
    tc_status status = signature_parse(filled->signature, NULL, &arena, &signature);
    if (status == TC_OK && filled->launch) {
        key = "launch";
        status = check_launch(filled->launch, signature, &arena);
    }
    arena_free(&arena);
    return status == TC_OK ? TC_OK
                           : fail_within(status, "%s", node_place(node_member(filled->node, key)));
}

static tc_status fill_slot(const struct slot *slot, const json_t *values)
{
    if (slot->text) {
        return template_fill(*slot->text, values, slot->text);
    }
    return template_fill_all(*slot->texts, values, slot->texts);
}

tc_status build_spec_fill(const struct build_spec *build_spec, const json_t *values,
                          struct build_spec *filled)
{
    *filled = *build_spec;
    const struct slot templates[] = {
        {"signature", &filled->signature, NULL}, {"launch", &filled->launch, NULL},
        {"refine", &filled->refine, NULL},       {"grid", &filled->grid, NULL},
        {"flags", NULL, &filled->flags},         {"command", NULL, &filled->command},
    };
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (fill_slot(&templates[i], values) != TC_OK) {
            return fail_at(node_member(build_spec->node, templates[i].key), "%s", tc_last_error());
        }
    }
    tc_status status = check_flags(filled);
    return status == TC_OK && filled->signature ? check_signature(filled) : status;
}

json_t *build_spec_facts(const struct build_spec *build_spec)
{
    static const char *const keys[] = {"source", "command", "launch",  "flags",
                                       "refine", "grid",    "compiler"};
    json_t *facts = new_object();
    set_text(facts, "signature", build_spec->signature);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = node_member(build_spec->node, keys[i]).value;
        json_object_set(facts, keys[i], value ? value : json_null());
    }
    return facts;
}
