/* Our JSON parser, held against jansson's. */
#include <string.h>

#include "base/json_parse.h"
#include "lib/harness/harness.h"

enum { ROUNDS = 100000, MAX_TEXT_SIZE = 512 };

static const char *const samples[] = {
    "{\"a\": [1, -0, -2.5e+3, 1E-2, 0.1, true, false, null], \"\": {}, \"b\": []}",
    "[9223372036854775807, -9223372036854775808, 1.7976931348623157e308, 1e-400]",
    "\"\\\" \\\\ \\/ \\b \\f \\n \\r \\t \\u0001 \\u007f \\u0080 \\u07FF \\u0800 \\uffff\"",
    "{\"\\ud83d\\ude00\": \"\\udbff\\udfff \\ud800\\udc00 \\ud7ff \\ue000\", \"\\u0061\": 1, "
    "\"b\": 2}",
    " \t\r\n[\"\x7f \xc2\x80 \xc2\xa0 \xe0\xa0\x80 \xed\x9f\xbf \xf0\x90\x80\x80 "
    "\xf4\x8f\xbf\xbf\"]\n",
};

/* Returns whether the text is valid. */
static bool assert_parsers_agree(const char *text, size_t size)
{
    json_t *ours;
    json_t *theirs = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    tc_status status = json_parse(text, size, MAX_JSON_DEPTH, &ours);
    if (theirs ? !json_equal(ours, theirs) : status != TC_ERROR_CORRUPT || ours) {
        fail_test("jansson %s this, and we give \"%s\": %.*s", theirs ? "accepts" : "refuses",
                  tc_status_name(status), (int)size, text);
    }
    json_decref(ours);
    json_decref(theirs);
    return status == TC_OK;
}

static void samples_and_their_prefixes(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        assert_true(assert_parsers_agree(samples[i], strlen(samples[i])));
        for (size_t size = 0; size < strlen(samples[i]); size++) {
            assert_parsers_agree(samples[i], size);
        }
    }
}

static void alter(char *text, size_t *size)
{
    static const char telling[] = "\"\\{}[],:-+.eE0189abdfu \n";
    size_t at = random_below(*size);
    if (one_in(3)) {
        memmove(text + at, text + at + 1, --*size - at);
        return;
    }
    if (one_in(2)) {
        memmove(text + at + 1, text + at, (*size)++ - at);
    }
    text[at] = (char)(one_in(4) ? 1 + (int)random_below(UINT8_MAX)
                                : telling[random_below(strlen(telling))]);
}

static void altered_samples(void **state)
{
    (void)state;
    int valid_count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[MAX_TEXT_SIZE];
        const char *sample = samples[random_below(COUNT_OF(samples))];
        size_t size = strlen(sample);
        memcpy(text, sample, size + 1);
        do {
            alter(text, &size);
        } while (one_in(3));
        valid_count += assert_parsers_agree(text, size);
    }
    assert_in_range(valid_count, ROUNDS / 10, ROUNDS - ROUNDS / 10);
}

static void a_refusal_gives_the_line_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\n\"a\": 1,\n}", "line 3: expected a key near '}'"},
        {"{\"a\": \"\\n\"\n \"b\": 2}", "line 2: expected ',' or '}' near '\"b\": 2}'"},
        {"{\"a\": 1, \"a\": 2}", "duplicate key \"a\""},
        {"[1", "expected ',' or ']' at the end of the text"},
        {"[NaN]", "expected a value near 'NaN]'"},
        {"9223372036854775808", "too large"},
        {"1e999", "too large"},
        {"\"\\u0000\"", "\\u0000"},
        {"\"\xe9\"", "not UTF-8"},
    };
    json_t *value;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(json_parse(cases[i][0], strlen(cases[i][0]), MAX_JSON_DEPTH, &value),
                     TC_ERROR_CORRUPT, cases[i][1]);
    }
    assert_error(json_parse("{}\0{}", 5, MAX_JSON_DEPTH, &value), TC_ERROR_CORRUPT,
                 "expected no more");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_and_their_prefixes),
        cmocka_unit_test(altered_samples),
        cmocka_unit_test(a_refusal_gives_the_line_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
