/* The launch descriptions of single kernels, and the grid that `import` puts into one. */
#include "abi/call/prototype.h"
#include "abi/description/description.h"
#include "abi/ffi/convention.h"
#include "model/grid.h"
#include "robustness/fuzz/support/target.h"

/* These give the canonical text, or NULL if they refuse. */
typedef const char *(*rewriter)(const char *text, const struct signature *signature);

static const char *rewrite_prototype(const char *text, const struct signature *signature)
{
    struct prototype prototype;
    bool is_sound = accepted(prototype_parse(text, &prototype), BAD_TEXT) &&
                    accepted(prototype_bind(&prototype, signature), BAD_TEXT);
    for (size_t i = 0; is_sound && i < prototype.count; i++) {
        assert_true(prototype.arguments[i].slot < FRAME_WORDS);
    }
    return is_sound ? prototype_print(&prototype, &input_arena) : NULL;
}

static const char *rewrite_description(const char *text, const struct signature *signature)
{
    struct launch_description description;
    bool is_sound = accepted(
        description_parse(text, DESCRIBES_CUBIN, signature, &input_arena, &description), BAD_TEXT);
    return is_sound ? description_print(&description, &input_arena) : NULL;
}

static const char *rewrite_convention(const char *text, const struct signature *signature)
{
    struct convention convention;
    bool is_sound = accepted(convention_parse(text, signature, &convention), BAD_TEXT);
    return is_sound ? convention_print(&convention, &input_arena) : NULL;
}

/* An id hashes the canonical text, and loading parses it. */
static void check_stable(rewriter rewrite, const char *printed, const struct signature *signature)
{
    const char *again = printed ? rewrite(printed, signature) : NULL;
    if (!same_text(again, printed)) {
        fail_test("\"%s\" read back as \"%s\"", printed, again ? again : tc_last_error());
    }
}

static void check_defaults(const struct signature *signature)
{
    struct prototype prototype;
    prototype_default(signature, &prototype);
    if (accepted(prototype_bind(&prototype, signature), BAD_TEXT)) {
        check_stable(rewrite_prototype, prototype_print(&prototype, &input_arena), signature);
    }
    struct convention convention;
    convention_default(signature, one_in(2), one_in(2), &convention);
    check_stable(rewrite_convention, convention_print(&convention, &input_arena), signature);
}

static void check_grid(tc_entry *entry, const char *grid, const char *description)
{
    if (accepted(grid_substitute(entry, grid, &description, &(int){0}), BAD_TEXT)) {
        check_signature(entry->signature);
        check_stable(rewrite_description, rewrite_description(description, entry->signature),
                     entry->signature);
    }
}

static bool check_launch(tc_entry *entry, const char *text, const char *grid)
{
    const struct signature *signature = entry->signature;
    const char *declaration = prototype_find(text);
    const char *prototype = rewrite_prototype(declaration ? declaration : text, signature);
    check_stable(rewrite_prototype, prototype, signature);
    const char *convention = rewrite_convention(text, signature);
    check_stable(rewrite_convention, convention, signature);
    const char *description = rewrite_description(text, signature);
    check_stable(rewrite_description, description, signature);
    if (description && grid) {
        check_grid(entry, grid, description);
    }
    return prototype || convention || description;
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    const char *signature = part_text(&parts, "signature");
    tc_entry *entry = entry_new();
    bool is_sound = false;
    if (accepted(entry_set_signature(entry, signature ? signature : "", NULL), BAD_TEXT)) {
        check_defaults(entry->signature);
        is_sound = check_launch(entry, part_text(&parts, ""), part_text(&parts, "grid"));
    }
    entry_free(entry);
    return is_sound;
}
