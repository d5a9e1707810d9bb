/* Every writer copes with what network file systems and full disks do. */
#include <errno.h>
#include <string.h>

#include "robustness/faults/operations/operations.h"

struct mishap {
    fault_injector injector;
    const char *writers; /* what their names start with */
};

static const struct operation *writer;

static void write_through(void *mishap)
{
    set_up_operation(writer);
    run_observed(writer->run, ((const struct mishap *)mishap)->injector);
    assert_new(workplace);
}

static void assert_unharmed_by(struct mishap mishap)
{
    int count = 0;
    for (writer = writing_operations; writer->name; writer++) {
        if (strncmp(writer->name, mishap.writers, strlen(mishap.writers)) == 0) {
            run_in_child(write_through, &mishap);
            count++;
        }
    }
    assert_true(count > 0);
}

static struct fault lose_every_reply(const struct system_call *call)
{
    if (call_is(call, "link")) {
        return (struct fault){EEXIST, .takes_effect = true};
    }
    return (struct fault){call_is(call, "rename") ? ENOENT : 0, .takes_effect = true};
}

static void a_link_or_rename_may_succeed_yet_report_failure(void **state)
{
    (void)state;
    assert_unharmed_by((struct mishap){lose_every_reply, ""});
}

static void a_lost_reply_commits_only_once(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int tag = 1; tag <= 2; tag++) {
        const tc_kernel_file file = {sizeof file, .path = probe_library(tag), .signature = ""};
        inject_faults(lose_every_reply);
        tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
        assert_ok(tc_change_add_file(change, &file, NULL));
        assert_int_equal(commit(change), tag);
        inject_faults(NULL);
    }
}

static struct fault refuse_clean_up(const struct system_call *call)
{
    bool is_clean_up = call_is(call, "unlink") && !strstr(call->path, "/index");
    return (struct fault){.error = is_clean_up ? EBUSY : 0};
}

static void a_failed_clean_up_is_not_fatal(void **state)
{
    (void)state;
    assert_unharmed_by((struct mishap){refuse_clean_up, "publish"});
}

static struct fault stutter(const struct system_call *call)
{
    static const char *const calls = " open read pread write fsync stat mkdir link rename flock ";
    static unsigned count;
    bool is_interrupted = strstr(calls, format(" %s ", call->name)) && ++count % 3 == 0;
    return (struct fault){is_interrupted ? EINTR : 0, .is_short = true};
}

static void calls_may_be_interrupted_or_short(void **state)
{
    (void)state;
    assert_unharmed_by((struct mishap){stutter, ""});
}

static struct fault refuse_space(const struct system_call *call)
{
    return (struct fault){.error = call_is(call, "write") || call_is(call, "mkdir") ? ENOSPC : 0};
}

static void collecting_needs_no_free_space(void **state)
{
    (void)state;
    assert_unharmed_by((struct mishap){refuse_space, "gc of"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_or_rename_may_succeed_yet_report_failure),
        cmocka_unit_test(a_lost_reply_commits_only_once),
        cmocka_unit_test(a_failed_clean_up_is_not_fatal),
        cmocka_unit_test(calls_may_be_interrupted_or_short),
        cmocka_unit_test(collecting_needs_no_free_space),
    };
    start_trials();
    scratch_directory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
