/* The process belongs to the host: however it has been set up, we neither harm nor alter it. */
#include <fcntl.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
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

static void go_on_after_cancellations(void *bundle)
{
    tc_cache *cache = view(bundle);
    alarm(PATIENCE_SECONDS);
    assert_is_cancelled(dispatch_until_cancelled, cache);
    assert_ok(dispatch(cache, "k", ""));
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
        cmocka_unit_test(loading_leaves_the_floating_point_modes_alone),
        cmocka_unit_test(a_cancelled_thread_leaves_no_lock_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
