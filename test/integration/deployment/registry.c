/* The commands of docs/bundles.md, with the real minisign and oras, and a registry on loopback. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/bundles.h"
#include "support/pages.h"
#include "tool/support/tool.h"

#define PAGE "docs/bundles.md"
#define PASSPHRASE "a phrase with spaces"

static pid_t registry;

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    close(fd);
    return ntohs(address.sin_port);
}

static void serve(void *directory)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    assert_int_equal(chdir(directory), 0);
    execlp("sh", "sh", "-c", "exec docker-registry serve config.yml >log 2>&1", (char *)NULL);
    fail_test("cannot run sh");
}

static int start_registry(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    int port = free_port();
    write_text(format("%s/config.yml", directory),
               format("version: 0.1\n"
                      "storage: {filesystem: {rootdirectory: '%s/data'}}\n"
                      "http: {addr: '127.0.0.1:%d'}\n",
                      directory, port));
    registry = start_child(serve, (void *)directory);
    run_block(directory,
              "timeout 60 sh -c 'until grep -qs \"listening on\" log; do sleep 0.1; done'");
    /* oras speaks plain HTTP to "localhost", and must not see the user's own logins. */
    setenv("REGISTRY", format("localhost:%d", port), 1);
    setenv("DOCKER_CONFIG", directory, 1);
    return 0;
}

static int stop_registry(void **state)
{
    (void)state;
    if (registry > 0) {
        kill(registry, SIGKILL);
        wait_for_child(registry);
    }
    return 0;
}

static const char *block(const char *fragment)
{
    return page_block(PAGE, "sh", fragment);
}

static void assert_doubles(const char *bundle, const char *key)
{
    tc_cache *cache;
    assert_ok(open_trusting(bundle, read_file(key, NULL), &cache));
    float *x = scratch_memory(sizeof *x);
    float *y = scratch_memory(sizeof *y);
    *x = 21;
    const tc_arg args[] = {tc_arg_pointer(x), tc_arg_pointer(y), tc_arg_int(1)};
    assert_ok(tc_dispatch(cache, "scale", args, COUNT_OF(args), NULL));
    assert_true(*y == 42);
    tc_close_cache(cache);
}

static void assert_run_is_refused(const char *bundle, const char *key, const char *reason)
{
    assert_contains(tool_fails("--cache %s run scale n=4 --trusted-key %s", bundle, key), reason);
}

static void a_release_goes_through_the_registry(void **state)
{
    (void)state;
    const char *builder = scratch_directory();
    tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE, "");
    write_text(format("%s/passphrase.txt", builder), PASSPHRASE "\n");
    write_text(format("%s/typed", builder), PASSPHRASE "\n" PASSPHRASE "\n");
    assert_contains(run_block(builder, block("import kernels.tcb")), "imported");
    run_block(builder, format("exec <typed\n%s", block("minisign -G")));
    assert_contains(run_block(builder, block("minisign -V")), "comment signature verified");
    run_block(builder, block("oras push"));

    const char *server = scratch_directory();
    const char *key = format("%s/release.pub", server);
    copy_file(format("%s/release.pub", builder), key);
    run_block(server, block("oras pull"));
    const char *bundle = format("%s/v1/kernels.tcb", server);
    shell_output(format("cmp %s %s/kernels.tcb", bundle, builder));
    shell_output(format("minisign -Vm %s -p %s", bundle, key));
    assert_doubles(bundle, key);

    assert_run_is_refused(bundle, KEY_FIXTURES "/stranger.pub", "is not trusted");
    flip_byte(bundle, file_size(bundle) - 1);
    assert_run_is_refused(bundle, key, "not the one signed");
    remove_tree(format("%s.minisig", bundle));
    assert_run_is_refused(bundle, key, "is missing");
}

static void the_real_minisign_can_do_the_signing(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE, "");
    run_block(directory, "minisign -G -W -p release.pub -s release.key");
    run_block(directory, block("minisign -S"));
    assert_doubles(format("%s/kernels.tcb", directory), format("%s/release.pub", directory));
    run_block(directory, "tilecache pack ours.tcb --sign release.key\n"
                         "minisign -Vm ours.tcb -p release.pub");
}

static void a_wrong_passphrase_signs_nothing(void **state)
{
    (void)state;
    const char *bundle = scratch_path("kernels.tcb");
    const char *passphrase = scratch_path("passphrase");
    const char *command = format(
        "pack %s --sign " KEY_FIXTURES "/stranger.key --passphrase-file %s", bundle, passphrase);
    tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE, "");
    write_text(passphrase, "open barley\n");
    assert_contains(tool_fails("%s", command), "passphrase is not that of the secret key");
    assert_false(file_exists(bundle));
    write_text(passphrase, "open sesame\r\n");
    tool_succeeds("%s", command);
    assert_doubles(bundle, KEY_FIXTURES "/stranger.pub");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(a_release_goes_through_the_registry),
        tool_test(the_real_minisign_can_do_the_signing),
        tool_test(a_wrong_passphrase_signs_nothing),
    };
    return cmocka_run_group_tests(tests, start_registry, stop_registry);
}
