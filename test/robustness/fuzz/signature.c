/* Signatures, with their expressions, refinements and sweeps; and targets. */
#include "model/coverage/coverage.h"
#include "model/match.h"
#include "robustness/fuzz/support/call.h"
#include "robustness/fuzz/support/target.h"

static void check_target(const char *text)
{
    int arch;
    struct target target;
    accepted(target_parse_arch(text, &arch), BAD_TEXT);
    if (!accepted(target_parse(text, &target), BAD_TEXT | UNSUPPORTED)) {
        return;
    }
    const char *printed = target_print(&target, &input_arena);
    struct target reread;
    assert_ok(target_parse(printed, &reread));
    assert_string_equal(target_print(&reread, &input_arena), printed);
    for (size_t i = 0; i < target.image_count; i++) {
        assert_true(target_affinity(&reread, target.images[i].arch) > 0);
    }
}

/* A sweep leaps over calls by reasoning, and must find the gaps that trying each one does. */
static void check_gaps(const struct signature *variant, const struct sweep *sweep)
{
    uint64_t gaps = UINT64_MAX;
    coverage_strike(variant, sweep, 0, &gaps);
    const struct match_request request = {variant, sweep->args, sweep->nargs, sweep->device,
                                          .purpose = MATCH_CHOOSE};
    for (size_t i = 0; i < WORD_BITS; i++) {
        struct frame frame;
        bool fits = sweep_move(sweep, i) && match_arguments(&request, &frame) == FITS;
        assert_int_equal(gaps >> i & 1, !fits);
    }
}

static void check_sweep(const struct signature *variant, const char *calls)
{
    const struct signature *swept;
    if (!accepted(signature_parse(calls, NULL, &input_arena, &swept), BAD_TEXT) ||
        swept->symbol_count == 0) {
        return;
    }
    tc_symbol_value given[FRAME_WORDS];
    for (size_t i = 0; i < swept->symbol_count; i++) {
        given[i] = (tc_symbol_value){swept->symbols[i]->info.name, random_size()};
    }
    const tc_sweep request = {
        .signature = calls,
        .given = given + 1,
        .ngiven = swept->symbol_count - 1,
        .symbol = given[0].name,
        .first = given[0].value / 2,
        .step = 1 + (int64_t)random_below(8),
        .count = WORD_BITS,
    };
    struct sweep sweep;
    const tc_device gpu = {TC_DEVICE_CUDA, 0};
    if (accepted(sweep_start(&request, gpu, &input_arena, &sweep), BAD_TEXT)) {
        check_gaps(variant, &sweep);
    }
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    if (part_text(&parts, "target")) {
        check_target(part_text(&parts, "target"));
    }
    const char *text = part_text(&parts, "");
    const char *refinement = part_text(&parts, "refinement");
    const struct signature *signature;
    if (!accepted(signature_parse(text, refinement, &input_arena, &signature), BAD_TEXT)) {
        return false;
    }
    check_signature(signature);
    const char *calls = part_text(&parts, "sweep");
    if (calls) {
        check_sweep(signature, calls[0] != '\0' ? calls : text);
    }
    return true;
}
