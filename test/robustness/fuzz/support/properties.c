#include "robustness/fuzz/support/properties.h"

#include <stdlib.h>
#include <string.h>

#include "abi/abi.h"
#include "abi/binary.h"
#include "base/utf8.h"
#include "model/fast_check.h"
#include "model/match.h"
#include "model/sieve.h"
#include "robustness/fuzz/support/call.h"
#include "robustness/fuzz/support/input.h"
#include "sources/implications.h"
#include "sources/store/record.h"
#include "support/assertions.h"

void forget_error(void)
{
    error_set("%s", "");
}

bool accepted_at(const char *file, int line, tc_status status, int refusals)
{
    if (status != TC_OK && (!(refusals >> status & 1) || tc_last_error()[0] == '\0')) {
        fail_test_at(file, line, "refused as \"%s\", saying \"%s\"", tc_status_name(status),
                     tc_last_error());
    }
    return status == TC_OK;
}

static void check_same_frame(const struct signature *signature, const struct frame *a,
                             const struct frame *b)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        assert_int_equal(a->words[signature->params[i].slot], b->words[signature->params[i].slot]);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        size_t slot = signature->symbols[i]->slot;
        assert_int_equal(a->words[slot], b->words[slot]);
    }
    assert_int_equal(a->writes_nothing, b->writes_nothing);
}

/* The full check is the judge: the quick one may only be stricter, and the sieve more lenient. */
/* The text does not show them. */
static bool has_implications(const struct signature *signature, const struct signature *reread)
{
    bool differs = signature->limits.count > 0;
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *own = &signature->params[i];
        differs |= own->is_narrow != reread->params[i].is_narrow ||
                   own->alignment != reread->params[i].alignment || own->is_truncated;
    }
    return differs;
}

static void check_call(const struct signature *signature, const struct signature *reread,
                       const struct call *call)
{
    struct match_request request = {
        .signature = signature,
        .args = call->args,
        .nargs = call->count,
        .device = call->device,
        .purpose = MATCH_LAUNCH,
        .explain = true,
    };
    struct frame frame;
    struct frame other;
    forget_error();
    enum verdict verdict = match_arguments(&request, &frame);
    assert_true(verdict == FITS || tc_last_error()[0] != '\0');

    request.signature = reread;
    request.explain = false;
    enum verdict stated = match_arguments(&request, &other);
    assert_true(stated == verdict || has_implications(signature, reread));

    const struct fast_check *plan;
    assert_ok(fast_check_make(signature, call->device.device_type != TC_DEVICE_HOST, &input_arena,
                              &plan));
    enum fast_verdict fast = fast_check_run(plan, call->args, call->count, &other, call->device);
    assert_true(fast != FAST_BREAKS_CONSTRAINT || verdict != FITS);
    if (fast == FAST_FITS) {
        assert_int_equal(verdict, FITS);
        check_same_frame(signature, &frame, &other);
    }
    struct sieve sieve = sieve_of(signature);
    struct sifter sifter = sifter_start(call->args, call->count);
    assert_true(sifter_passes(&sifter, &sieve) || verdict != FITS);
}

void check_signature(const struct signature *signature)
{
    const struct signature *reread;
    assert_ok(signature_parse(signature->text, NULL, &input_arena, &reread));
    assert_string_equal(reread->text, signature->text);
    assert_true(signature_same_interface(signature, reread));
    assert_int_equal(reread->symbol_count, signature->symbol_count);
    for (size_t i = 0; i < signature->symbol_count; i++) {
        assert_string_equal(reread->symbols[i]->info.name, signature->symbols[i]->info.name);
    }

    struct call call;
    if (make_up_call(signature, &call)) {
        check_call(signature, reread, &call);
        disturb_call(&call);
        check_call(signature, reread, &call);
    }
}

static void check_record(const tc_entry *entry)
{
    const char *text;
    const char *again;
    assert_ok(record_print(entry, &input_arena, &text));
    const struct bytes file = copy_bytes(text, strlen(text));
    tc_entry *reread;
    assert_ok(record_parse("cache", &(struct variant_ref){.id = entry->id}, &file, &reread));
    assert_ok(record_print(reread, &input_arena, &again));
    assert_string_equal(again, text);
    entry_free(reread);
}

void check_entry(const tc_entry *entry)
{
    const tc_entry_info *info = &entry->info;
    assert_true(info->abi && info->launch && info->target && info->binary_path);
    assert_int_equal(strlen(info->id), HASH_DIGITS);
    check_signature(entry->signature);
    if (info->refusal) {
        assert_string_not_equal(info->refusal, "");
    } else {
        check_record(entry);
    }
}

static tc_entry *new_entry(const struct bytes *binary, const char *signature)
{
    tc_entry *entry = entry_new();
    assert_non_null(entry);
    entry->binary = (struct artifact){.path = "binary", .size = binary->size};
    assert_ok(entry_set_signature(entry, signature, NULL));
    return entry;
}

bool check_adding(const struct bytes *binary, const char *signature, const char *launch)
{
    tc_entry *entry = new_entry(binary, signature);
    bool is_sound = accepted(abi_describe(entry, binary, launch), BAD_FILE | BAD_TEXT);
    if (is_sound) {
        accepted(implications_find(entry, binary, NULL), BAD_FILE);
        assert_ok(entry_seal(entry));
        check_record(entry);

        /* Loading reads the launch description again, and importing prints it again. */
        tc_entry *again = new_entry(binary, entry->info.signature);
        assert_ok(abi_describe(again, binary, entry->info.launch));
        assert_string_equal(again->info.launch, entry->info.launch);
        entry_free(again);
    }
    entry_free(entry);
    return is_sound;
}

struct listing {
    tc_cache *cache;
    int refusals;
    struct text lines;
};

static tc_status visit_entry(const tc_entry *entry, void *context)
{
    enum { MISSES = NO_MATCH | BAD_TEXT | 1 << TC_ERROR_AMBIGUOUS | 1 << TC_ERROR_LAYOUT };
    struct listing *listing = context;
    const char *name = entry->info.name;
    assert_true(name[0] != '\0' && utf8_is_printable(name));
    text_add(&listing->lines, "%s %s\n", name, entry->info.id);
    check_entry(entry);

    struct call call;
    const tc_entry *chosen;
    if (make_up_call(entry->signature, &call)) {
        accepted(tc_lookup(listing->cache, name, call.args, call.count, &chosen),
                 listing->refusals | MISSES);
    }
    return TC_OK;
}

const char *check_cache(tc_cache *cache, int refusals)
{
    struct listing listing = {cache, refusals, {0}};
    accepted(tc_list(cache, NULL, visit_entry, &listing), refusals);
    return text_finish(&listing.lines, &input_arena);
}
