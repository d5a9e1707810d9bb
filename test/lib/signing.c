/* With trusted keys, nothing that they do not cover is used, and no code of it runs. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "sources/bundle/table.h"
#include "support/bundles.h"

#define WITNESS "TILECACHE_TEST_KERNEL_WAS_LOADED"

/* Its constructor tells that it was loaded, even if it is never called. Each call gives other code.
 */
static const char *witness_cache(void)
{
    const char *source = format("int setenv(const char *, const char *, int);\n"
                                "__attribute__((constructor)) static void loaded(void)\n"
                                "{ setenv(\"" WITNESS "\", \"%d\", 1); }\n"
                                "int call(void *stream) { return 0; }\n",
                                fresh_tag());
    const char *path = new_cache();
    publish(path, "k", compile_kernel_with(source, "-s -Wl,-z,noseparate-code,-z,norelro"), "");
    unsetenv(WITNESS);
    return path;
}

static tc_status try_launch(const char *path, const char *keys)
{
    tc_cache *cache;
    tc_status status = open_trusting(path, keys, &cache);
    if (status == TC_OK) {
        status = tc_dispatch(cache, "k", NULL, 0, NULL);
    }
    tc_close_cache(cache);
    return status;
}

static void assert_loads_only_now(const char *path, const char *keys)
{
    assert_null(getenv(WITNESS));
    assert_ok(try_launch(path, keys));
    assert_non_null(getenv(WITNESS));
}

static int open_for_damage(const char *path)
{
    assert_int_equal(chmod(path, 0644), 0);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    assert_true(fd >= 0);
    return fd;
}

static void flip_bit(int fd, size_t offset)
{
    unsigned char byte = 0;
    assert_int_equal(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= (unsigned char)(1U << offset % 8);
    assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

static void a_change_to_any_byte_is_refused(void **state)
{
    (void)state;
    const char *path = pack_signed(view(witness_cache()));
    const char *key = public_key("release");
    int fd = open_for_damage(path);
    for (size_t i = 0, size = file_size(path); i < size; i++) {
        bool is_version = i > offsetof(struct bundle_header, version) &&
                          i < offsetof(struct bundle_header, file_size);
        flip_bit(fd, i);
        assert_status(try_launch(path, key),
                      is_version ? TC_ERROR_UNSUPPORTED : TC_ERROR_UNTRUSTED);
        assert_status(try_launch(path, NULL), is_version ? TC_ERROR_UNSUPPORTED : TC_ERROR_CORRUPT);
        flip_bit(fd, i);
    }
    close(fd);
    assert_loads_only_now(path, key);
}

static void a_change_to_the_signature_is_refused(void **state)
{
    (void)state;
    const char *path = pack_signed(view(witness_cache()));
    const char *key = public_key("release");
    const char *signature = format("%s.minisig", path);
    size_t size;
    const char *text = read_file(signature, &size);
    int fd = open_for_damage(signature);
    /* The first line is a comment that nothing signs or uses. */
    for (size_t i = strcspn(text, "\n"); i < size; i++) {
        flip_bit(fd, i);
        assert_status(try_launch(path, key), TC_ERROR_UNTRUSTED);
        flip_bit(fd, i);
    }
    for (size_t length = size - 1; length-- > 0;) {
        assert_int_equal(ftruncate(fd, (off_t)length), 0);
        assert_status(try_launch(path, key), TC_ERROR_UNTRUSTED);
    }
    close(fd);
    write_text(signature, text);
    assert_loads_only_now(path, key);
}

static void truncation_is_refused_even_after_opening(void **state)
{
    (void)state;
    const char *path = pack_signed(view(witness_cache()));
    const char *key = public_key("release");
    tc_cache *opened;
    assert_ok(open_trusting(path, key, &opened));
    int fd = open_for_damage(path);
    for (size_t length = file_size(path); length-- > 0;) {
        assert_int_equal(ftruncate(fd, (off_t)length), 0);
        assert_status(try_launch(path, key), TC_ERROR_UNTRUSTED);
        assert_status(tc_dispatch(opened, "k", NULL, 0, NULL), TC_ERROR_UNTRUSTED);
    }
    close(fd);
    tc_close_cache(opened);
    assert_null(getenv(WITNESS));
}

static void the_key_and_the_signature_must_be_the_right_ones(void **state)
{
    (void)state;
    const char *other = pack_signed(view(witness_cache()));
    const char *path = pack_signed(view(witness_cache()));
    const char *signature = format("%s.minisig", path);
    const char *text = read_file(signature, NULL);
    const char *key = public_key("release");
    assert_error(try_launch(path, public_key("stranger")), TC_ERROR_UNTRUSTED, "is not trusted");
    copy_file(format("%s.minisig", other), signature);
    assert_error(try_launch(path, key), TC_ERROR_UNTRUSTED, signature, "other content");
    assert_int_equal(unlink(signature), 0);
    assert_error(try_launch(path, key), TC_ERROR_UNTRUSTED, signature, "is missing");
    write_text(signature, text);
    assert_loads_only_now(path, format("%s\r\n%s", public_key("stranger"), strchr(key, '\n') + 1));
}

static void every_layer_must_be_signed(void **state)
{
    (void)state;
    const char *directory = witness_cache();
    const char *path = pack_signed(view(directory));
    const char *bare = scratch_path("bare.tcb");
    copy_file(path, bare);
    const char *key = public_key("release");
    const char *layers[] = {directory, bare, scratch_directory(), "test/fixtures"};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        assert_error(try_launch(format("%s:%s", layers[i], path), key), TC_ERROR_UNTRUSTED,
                     layers[i], "--sign");
        assert_status(try_launch(format("%s:%s", path, layers[i]), key), TC_ERROR_UNTRUSTED);
    }
    assert_loads_only_now(format(KEY_FIXTURES "/saved.tcb:%s", path), key);
}

static void a_refresh_takes_up_only_a_signed_replacement(void **state)
{
    (void)state;
    const char *old_cache = new_cache();
    add_probe(old_cache, "k", 1, "");
    add_probe(old_cache, "dropped", 2, "");
    const char *path = pack_signed(view(old_cache));
    const char *next = pack_signed(view(witness_cache()));
    tc_cache *cache;
    assert_ok(open_trusting(path, public_key("release"), &cache));
    const tc_entry *dropped = only_entry(cache, "dropped");
    assert_runs(dispatch(cache, "k", ""), 1);

    copy_file(next, path);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_UNTRUSTED, "other content");
    assert_runs(dispatch(cache, "k", ""), 1);
    assert_null(getenv(WITNESS));

    copy_file(format("%s.minisig", next), format("%s.minisig", path));
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_ok(dispatch(cache, "k", ""));
    assert_non_null(getenv(WITNESS));
    assert_status(dispatch(cache, "dropped", ""), TC_ERROR_NO_MATCH);
    assert_runs(launch(load(dropped, 0), ""), 2);
    tc_close_cache(cache);
}

/* With the digest made to fit, only the reader's own checks and the signature remain. */
static void a_rewritten_table_is_refused_or_harmless(void **state)
{
    (void)state;
    const char *path = pack_signed(view(witness_cache()));
    const char *key = public_key("release");
    size_t size;
    char *bytes = read_file(path, &size);
    const struct table table = table_at(bytes);
    size_t refusals = 0;
    for (char *byte = (char *)table.objects; byte < (char *)table.digest; byte++) {
        *byte ^= 0x40;
        *table.digest = table_work_out_digest(&table);
        write_file(path, bytes, size);
        assert_status(try_launch(path, key), TC_ERROR_UNTRUSTED);
        tc_cache *cache;
        refusals +=
            tc_open_cache(path, NULL, &cache) != TC_OK || tc_verify(cache, NULL, NULL) != TC_OK;
        tc_close_cache(cache);
        *byte ^= 0x40;
    }
    assert_true(refusals >= table.header->object_count * sizeof(struct object_row));
    assert_null(getenv(WITNESS));
}

static void bad_keys_are_named(void **state)
{
    (void)state;
    const char *path = KEY_FIXTURES "/saved.tcb";
    tc_signer signer = release_signer();
    assert_error(try_launch(path, ""), TC_ERROR_ARGUMENT, "there is no key");
    assert_error(try_launch(path, signer.secret_key), TC_ERROR_ARGUMENT, "line 2", "public key");

    const tc_entry *entry = host_entry("");
    const char *output = scratch_path("k.tcb");
    char *damaged = format("%s", signer.secret_key);
    char *letter = strchr(damaged, '\n') + 100;
    *letter = *letter == 'A' ? 'B' : 'A';
    signer.secret_key = damaged;
    assert_error(tc_write_bundle(output, &entry, 1, &signer, NULL), TC_ERROR_ARGUMENT, "damaged");
    signer.secret_key = public_key("release");
    assert_error(tc_write_bundle(output, &entry, 1, &signer, NULL), TC_ERROR_ARGUMENT,
                 "not a minisign secret key");
    signer.secret_key = read_file(KEY_FIXTURES "/stranger.key", NULL);
    assert_error(tc_write_bundle(output, &entry, 1, &signer, NULL), TC_ERROR_ARGUMENT,
                 "give its passphrase");
    assert_false(file_exists(output));
}

/* It also holds the format still: a bundle of version 1 must open, and pack to the same bytes. */
static void the_real_minisigns_signature_is_accepted_and_matched(void **state)
{
    (void)state;
    const char *saved = KEY_FIXTURES "/saved.tcb";
    tc_cache *cache;
    assert_ok(open_trusting(saved, public_key("release"), &cache));
    assert_ok(tc_verify(cache, NULL, NULL));
    const char *ours = read_file(format("%s.minisig", pack_signed(cache)), NULL);
    const char *theirs = read_file(format("%s.minisig", saved), NULL);
    assert_string_equal(strchr(ours, '\n'), strchr(theirs, '\n'));
    tc_close_cache(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_any_byte_is_refused),
        cmocka_unit_test(a_change_to_the_signature_is_refused),
        cmocka_unit_test(truncation_is_refused_even_after_opening),
        cmocka_unit_test(the_key_and_the_signature_must_be_the_right_ones),
        cmocka_unit_test(every_layer_must_be_signed),
        cmocka_unit_test(a_refresh_takes_up_only_a_signed_replacement),
        cmocka_unit_test(a_rewritten_table_is_refused_or_harmless),
        cmocka_unit_test(bad_keys_are_named),
        cmocka_unit_test(the_real_minisigns_signature_is_accepted_and_matched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
