/* A process that has really run out of descriptors, as the loader too then finds. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/harness/harness.h"

enum { MOST_NEEDED = 2 };

static const char *path;

static rlim_t lowest_free_descriptor(void)
{
    int fd = open("/", O_RDONLY);
    assert_true(fd >= 0);
    close(fd);
    return (rlim_t)fd;
}

static void dispatch_with(void *spare_count)
{
    rlim_t spare = *(const rlim_t *)spare_count;
    tc_cache *cache = view(path);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    const struct rlimit tight = {lowest_free_descriptor() + spare, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &tight), 0);
    tc_status status = dispatch(cache, "k", "f32[4]");
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    if (spare < MOST_NEEDED) {
        assert_error(status, TC_ERROR_IO, strerror(EMFILE));
    } else {
        assert_ok(status);
    }
    assert_runs(dispatch(cache, "k", "f32[4]"), ANY_TAG);
}

static void the_want_of_one_is_named_and_not_remembered(void **state)
{
    (void)state;
    if (IS_SANITIZED) {
        skip_because("sanitizers need descriptors of their own");
    }
    path = new_cache();
    add_probe(path, "k", ANY_TAG, "x: f32[n]");
    for (rlim_t spare = 0; spare <= MOST_NEEDED; spare++) {
        run_in_child(dispatch_with, &spare);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_want_of_one_is_named_and_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
