/* Code that a signature vouches for is not taken for other code with the same XXH3. */
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"
#include "support/program.h"

#define MARKER "the table that collides"

enum { STRIPE = 64 };

/* It reports the second word of the table's second stripe. */
static const char source[] = "static const volatile struct {\n"
                             "    char marker[64];\n"
                             "    uint32_t words[32];\n"
                             "} table __attribute__((aligned(1024))) = {\"" MARKER "\"};\n"
                             "int call(uint32_t *out) { *out = table.words[1]; return 0; }\n";

/*
 * Where the low half of a word equals that of XXH3's secret, the word is only added to a sum. So
 * what one such word gains, another may lose.
 */
static const char *library_reporting(uint32_t value, uint32_t total)
{
    static const char *compiled;
    compiled = compiled ? compiled : compile_kernel(source);
    size_t size;
    char *image = read_file(compiled, &size);
    char *table = memmem(image, size, MARKER, sizeof MARKER);
    assert_non_null(table);
    const uint32_t high_halves[] = {value, total - value};
    for (size_t i = 0; i < 2; i++) {
        char *word = table + (i + 1) * STRIPE;
        memcpy(word, XXH3_kSecret + (i + 1) * sizeof(uint64_t), sizeof(uint32_t));
        memcpy(word + sizeof(uint32_t), &high_halves[i], sizeof(uint32_t));
    }
    const char *path = scratch_path("kernel.so");
    write_file(path, image, size);
    return path;
}

static uint32_t run_from_bundle(const char *library, bool is_signed, bool is_program)
{
    const char *path = new_cache();
    tc_kernel_file file = {.path = library, .signature = "out y: u32[1]"};
    if (is_program) {
        file.path = PROGRAM_OF({"part", library, file.signature});
        file.launch = "part(y)";
    }
    publish_file(path, "k", TC_WRITE_APPEND, file);
    tc_cache *cache;
    assert_ok(open_trusting(pack_cache(path), is_signed ? public_key("release") : NULL, &cache));
    struct call call = call_of("u32[1]");
    assert_ok(tc_dispatch(cache, "k", call.args, call.count, NULL));
    tc_close_cache(cache);
    return *(const uint32_t *)memory_of(call, 0);
}

static XXH128_hash_t hash_of_file(const char *path)
{
    size_t size;
    const char *bytes = read_file(path, &size);
    return XXH3_128bits(bytes, size);
}

static void signed_code_is_not_shared_with_a_forgery(void **state)
{
    (void)state;
    for (uint32_t is_program = 0; is_program <= 1; is_program++) {
        const uint32_t total = 10 + is_program;
        const char *forged = library_reporting(1, total);
        const char *genuine = library_reporting(2, total);
        const char *of_another_signer = library_reporting(3, total);
        assert_true(XXH128_isEqual(hash_of_file(forged), hash_of_file(genuine)));

        assert_int_equal(run_from_bundle(forged, false, is_program), 1);
        assert_int_equal(run_from_bundle(genuine, true, is_program), 2);
        assert_int_equal(run_from_bundle(of_another_signer, true, is_program), 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signed_code_is_not_shared_with_a_forgery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
