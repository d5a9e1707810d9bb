/* The process belongs to the host: however it has been set up, we neither harm nor alter it. */
#include <fcntl.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"

/* Only a deadlock takes this long. */
enum { PATIENCE_SECONDS = 60 };

static const char *cache_of(const char *library)
{
    const char *path = new_cache();
    publish(path, "k", library, "");
    return path;
}

static const char *bundle_of(const char *library)
{
    return pack_signed(view(cache_of(library)));
}

static void work_under_a_file_size_limit(void *bundle)
{
    const char *path = new_cache();
    const tc_kernel_file file = {.path = probe_library(ANY_TAG), .signature = ""};
    const struct rlimit limit = {1000, 1000};
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_error(try_publish(path, "k", TC_WRITE_NEW, file, NULL), TC_ERROR_IO, "File too large");
    assert_refused(dispatch(view(bundle), "k", ""), TC_ERROR_IO, "File too large");
}

static void a_file_size_limit_gives_an_error_and_no_signal(void **state)
{
    (void)state;
    run_in_child(work_under_a_file_size_limit, (void *)bundle_of(probe_library(fresh_tag())));
}

static void serve_as_a_daemon(void *bundle)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    tc_cache *cache = view(bundle);
    assert_int_equal(open("/dev/null", O_RDONLY), STDIN_FILENO);
    assert_int_equal(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    assert_ok(dispatch(cache, "k", ""));
}

static void closed_standard_descriptors_are_left_free(void **state)
{
    (void)state;
    run_in_child(serve_as_a_daemon, (void *)bundle_of(probe_library(fresh_tag())));
}

static void *load_once_alone(void *cache)
{
    while (!strstr(shell_output(format("cat /proc/%d/status", getpid())), "zombie")) {
        sched_yield();
    }
    assert_ok(dispatch(cache, "k", ""));
    _exit(0);
}

static void leave_the_work_to_a_thread(void *path)
{
    pthread_t thread;
    alarm(PATIENCE_SECONDS);
    assert_int_equal(pthread_create(&thread, NULL, load_once_alone, view(path)), 0);
    pthread_exit(NULL);
}

static void code_loads_after_the_main_thread_has_ended(void **state)
{
    (void)state;
    run_in_child(leave_the_work_to_a_thread, (void *)cache_of(probe_library(fresh_tag())));
}

static void load_undumpable(void *path)
{
    drop_privileges();
    assert_int_equal(prctl(PR_SET_DUMPABLE, 0), 0);
    assert_ok(dispatch(view(path), "k", ""));
}

/* As is any that has changed its user. Its files under /proc then belong to root. */
static void code_loads_in_a_process_that_is_not_dumpable(void **state)
{
    (void)state;
    run_in_child(load_undumpable, (void *)cache_of(probe_library(fresh_tag())));
}

static void loading_leaves_the_floating_point_modes_alone(void **state)
{
    (void)state;
    const char *library =
        compile_kernel_with("#include <fenv.h>\n"
                            "__attribute__((constructor)) static void start(void)\n"
                            "{ fesetround(FE_UPWARD); }\n"
                            "int call(void) { return 0; }\n",
                            "-ffast-math -lm");
    assert_ok(dispatch(view(cache_of(library)), "k", ""));
    volatile double smallest = DBL_MIN;
    volatile double tiny = smallest / 2;
    assert_true(tiny > 0);
    assert_int_equal(fegetround(), FE_TONEAREST);
}

static void assert_is_cancelled(void *(*body)(void *cache), tc_cache *cache)
{
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, body, cache), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
}

static void *dispatch_until_cancelled(void *cache)
{
    (void)tc_dispatch(cache, "k", NULL, 0, NULL);
    pthread_testcancel();
    return NULL;
}

static void *refresh_when_cancelled(void *cache)
{
    pthread_cancel(pthread_self());
    (void)tc_refresh(cache, NULL, NULL);
    pthread_testcancel();
    return NULL;
}

static void go_on_after_cancellations(void *bundle)
{
    tc_cache *cache = view(bundle);
    alarm(PATIENCE_SECONDS);
    assert_is_cancelled(dispatch_until_cancelled, cache);
    assert_ok(dispatch(cache, "k", ""));
    assert_is_cancelled(refresh_when_cancelled, cache);
    assert_ok(tc_refresh(cache, NULL, NULL));
}

static void a_cancelled_thread_leaves_no_lock_held(void **state)
{
    (void)state;
    const char *library = compile_kernel("#include <pthread.h>\n"
                                         "int init(void)\n"
                                         "{ pthread_cancel(pthread_self()); pthread_testcancel();\n"
                                         "  return 0; }\n"
                                         "int call(void) { return 0; }\n");
    run_in_child(go_on_after_cancellations, (void *)bundle_of(library));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_size_limit_gives_an_error_and_no_signal),
        cmocka_unit_test(closed_standard_descriptors_are_left_free),
        cmocka_unit_test(code_loads_after_the_main_thread_has_ended),
        cmocka_unit_test(code_loads_in_a_process_that_is_not_dumpable),
        cmocka_unit_test(loading_leaves_the_floating_point_modes_alone),
        cmocka_unit_test(a_cancelled_thread_leaves_no_lock_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
