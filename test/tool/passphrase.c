/* How pack gets the passphrase of a secret key. */
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/bundles.h"
#include "tool/support/tool.h"

#define PASSPHRASE "open s\u00e9same"

enum { DEADLINE_SECONDS = 60 };

struct secret_key_file {
    unsigned char algorithm[2];
    unsigned char encryption[2];
    unsigned char checksum_algorithm[2];
    unsigned char salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES];
    unsigned char operations[8];
    unsigned char memory[8];
    unsigned char key[8 + crypto_sign_SECRETKEYBYTES];
    unsigned char checksum[32];
};

/* The release key, encrypted at the least cost. minisign's own cost is seconds and a gigabyte. */
static const char *encrypted_key(void)
{
    struct secret_key_file file;
    const char *line = strchr(read_file(KEY_FIXTURES "/release.key", NULL), '\n') + 1;
    assert_int_equal(sodium_base642bin((unsigned char *)&file, sizeof file, line, strlen(line),
                                       "\n", NULL, NULL, sodium_base64_VARIANT_ORIGINAL),
                     0);
    const uint64_t operations = crypto_pwhash_scryptsalsa208sha256_OPSLIMIT_MIN;
    const uint64_t memory = crypto_pwhash_scryptsalsa208sha256_MEMLIMIT_MIN;
    memcpy(file.encryption, (char[]){'S', 'c'}, sizeof file.encryption);
    memcpy(file.operations, &operations, sizeof operations);
    memcpy(file.memory, &memory, sizeof memory);

    crypto_generichash_state checksum;
    crypto_generichash_init(&checksum, NULL, 0, sizeof file.checksum);
    crypto_generichash_update(&checksum, file.algorithm, sizeof file.algorithm);
    crypto_generichash_update(&checksum, file.key, sizeof file.key);
    crypto_generichash_final(&checksum, file.checksum, sizeof file.checksum);

    unsigned char stream[sizeof file.key + sizeof file.checksum];
    assert_int_equal(crypto_pwhash_scryptsalsa208sha256(stream, sizeof stream, PASSPHRASE,
                                                        strlen(PASSPHRASE), file.salt, operations,
                                                        memory),
                     0);
    unsigned char *secrets = (unsigned char *)&file + offsetof(struct secret_key_file, key);
    for (size_t i = 0; i < sizeof stream; i++) {
        secrets[i] ^= stream[i];
    }

    char text[2 * sizeof file];
    sodium_bin2base64(text, sizeof text, (unsigned char *)&file, sizeof file,
                      sodium_base64_VARIANT_ORIGINAL);
    const char *path =
        scratch_text("secret.key", format("untrusted comment: encrypted\n%s\n", text));
    return path;
}

static const char *bundle;
static const char *key;

static int set_up(void **state)
{
    int result = use_new_cache(state);
    tool_add(idle_kernel(), "k", "", "");
    bundle = scratch_path("k.tcb");
    key = encrypted_key();
    return result;
}

static void assert_is_signed(void)
{
    tool_succeeds("--cache %s verify --trusted-key " KEY_FIXTURES "/release.pub", bundle);
}

static void pack_on_terminal(void *terminal)
{
    setsid();
    alarm(DEADLINE_SECONDS);
    int fd = open(terminal, O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(fd, stream);
    }
    execl(build_path("tilecache"), "tilecache", "pack", bundle, "--sign", key, NULL);
    fail_test("cannot run the tool");
}

/* What the terminal shows until `end` appears, or until the tool has gone. */
static const char *read_screen(int terminal, const char *end)
{
    const char *screen = "";
    char character;
    while (!(end && strstr(screen, end)) && read(terminal, &character, 1) == 1) {
        screen = format("%s%c", screen, character);
    }
    return screen;
}

static struct outcome type_at_prompt(const char *line)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || unlockpt(terminal) != 0) {
        skip_because("there are no pseudo-terminals");
    }
    pid_t tool = start_child(pack_on_terminal, ptsname(terminal));
    assert_contains(read_screen(terminal, "Passphrase: "), "Passphrase: ");
    assert_int_equal(write(terminal, line, strlen(line)), strlen(line));
    const char *screen = read_screen(terminal, NULL);
    struct outcome outcome = {wait_for_child(tool), screen, screen};
    close(terminal);
    return outcome;
}

static void it_is_asked_for_on_a_terminal_and_not_shown(void **state)
{
    (void)state;
    struct outcome outcome = type_at_prompt("a guess\n");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "the passphrase is not that of the secret key");
    assert_false(file_exists(bundle));

    outcome = type_at_prompt(PASSPHRASE "\n");
    assert_int_equal(outcome.status, 0);
    assert_lacks(outcome.out, PASSPHRASE);
    assert_is_signed();
}

static void without_a_terminal_it_comes_from_a_file(void **state)
{
    (void)state;
    assert_contains(tool_fails("pack %s --sign %s", bundle, key), "--passphrase-file");
    const char *path = scratch_text("passphrase.txt", PASSPHRASE "\r\nand a second line\r\n");
    tool_succeeds("pack %s --sign %s --passphrase-file %s", bundle, key, path);
    assert_is_signed();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(it_is_asked_for_on_a_terminal_and_not_shown, set_up),
        cmocka_unit_test_setup(without_a_terminal_it_comes_from_a_file, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
