/* gdb attaches to a server, and shows where in a kernel it is. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/bundles.h"
#include "support/installation.h"
#include "support/test.h"

enum { SECONDS_TO_HANG = 60, REUSED_DESCRIPTORS = 8 };

/* The library is patched, and loaded from a copy, if it defines a name that the program has. */
#define SOURCE                                                                                     \
    "#include <unistd.h>\n"                                                                        \
    "static void wait_in_kernel(int fd) { if (write(fd, \"\", 1) == 1) pause(); }\n"               \
    "int call(int fd) { wait_in_kernel(fd); return 0; }\n"
#define CLASHING "int rand(void) { return 4; }\n"

struct server {
    const char *path;
    int ready[2];
};

static void *preload(void *cache)
{
    assert_ok(tc_preload(cache, NULL, 0, TC_NO_GPU));
    return NULL;
}

/* The thread that loads ends, and pipes take the descriptors that it used. */
static void serve(void *context)
{
    const struct server *server = context;
    alarm(2 * SECONDS_TO_HANG);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    tc_cache *cache = open_cache(server->path);
    pthread_t loader;
    assert_int_equal(pthread_create(&loader, NULL, preload, cache), 0);
    pthread_join(loader, NULL);
    for (int i = 0; i < REUSED_DESCRIPTORS; i++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
    }
    tc_arg fd = tc_arg_int(server->ready[1]);
    assert_ok(tc_dispatch(cache, "k", &fd, 1, NULL));
}

static void assert_gdb_shows_kernel(const char *path)
{
    require_program("gdb");
    struct server server = {.path = path};
    assert_int_equal(pipe(server.ready), 0);
    pid_t child = start_child(serve, &server);
    close(server.ready[1]);
    char byte;
    assert_int_equal(read(server.ready[0], &byte, 1), 1);
    struct outcome gdb = run_shell(
        format("timeout -s KILL %d gdb -nx -batch -p %d -ex bt", SECONDS_TO_HANG, (int)child));
    kill(child, SIGKILL);
    wait_for_child(child);
    if (strstr(gdb.err, "ptrace: Operation not permitted")) {
        skip_because("this process may not trace another");
    }
    assert_int_equal(gdb.status, 0);
    assert_contains(gdb.out, "in wait_in_kernel (fd=");
}

static const char *cache_of(const char *source)
{
    const char *path = scratch_path("cache");
    publish(path, "k", compile_kernel_with(source, "-g -O0"), "fd: i32");
    return path;
}

static void a_library_in_a_directory(void **state)
{
    (void)state;
    assert_gdb_shows_kernel(cache_of(SOURCE));
}

static void a_library_that_was_patched(void **state)
{
    (void)state;
    assert_gdb_shows_kernel(cache_of(SOURCE CLASHING));
}

static void a_library_in_a_bundle(void **state)
{
    (void)state;
    tc_cache *cache = open_cache(cache_of(SOURCE));
    const char *bundle = pack_signed(cache);
    tc_close_cache(cache);
    assert_gdb_shows_kernel(bundle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_in_a_directory),
        cmocka_unit_test(a_library_that_was_patched),
        cmocka_unit_test(a_library_in_a_bundle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
