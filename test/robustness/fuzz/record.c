/* JSON, and an entry's record in it, taken as if its hash had held. */
#include "sources/store/record.h"
#include "base/json.h"
#include "base/json_parse.h"
#include "robustness/fuzz/support/target.h"

/* As docs/format.md defines it. All zero if the record lacks what it takes. */
static struct hash id_of(const json_t *record)
{
    const char *abi = json_get_string(record, "abi");
    const char *text = json_get_string(record, "signature");
    const char *launch = json_get_string(record, "launch");
    const char *binary = json_get_string(json_object_get(record, "binary"), "xxh128");
    const struct signature *signature;
    if (!abi || !text || !launch || !binary ||
        signature_parse(text, NULL, &input_arena, &signature) != TC_OK) {
        return (struct hash){0};
    }
    const char *identity =
        arena_format(&input_arena, "%s\n%s\n%s\n%s\n", abi, signature->text, launch, binary);
    return hash_of(identity, strlen(identity));
}

/* jansson is the judge, but for a NUL after a number or a word, which it overlooks. */
static void check_json(const struct bytes *text, const json_t *expected)
{
    json_t *value;
    if (accepted(json_parse(text->data, text->size, MAX_JSON_DEPTH, &value), BAD_FILE)) {
        assert_true(json_equal(value, expected));
        json_decref(value);
    } else {
        bool is_past_a_limit = strstr(tc_last_error(), " more than ") != NULL;
        assert_true(!expected || is_past_a_limit || strlen(text->data) < text->size);
    }
}

bool fuzz_target(const struct bytes *input)
{
    json_t *record =
        json_loadb(input->data, input->size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    check_json(input, record);
    const struct variant_ref ref = {.id = id_of(record)};
    json_decref(record);

    tc_entry *entry;
    if (!accepted(record_parse("cache", &ref, input, &entry), BAD_FILE)) {
        return false;
    }
    check_entry(entry);
    entry_free(entry);
    return true;
}
