/* A launch, or a dispatch that has been made before, neither allocates nor enters the kernel. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "lib/harness/steps.h"

enum { WRONG_STATUS = 1, ALLOCATED = 2, CANNOT_FILTER = 3 };

static volatile long allocations;

/* Replacing the allocator, rather than wrapping it, also shows what libc allocates for us. */
#if !IS_SANITIZED
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

PROBE_EXPORT void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

PROBE_EXPORT void *calloc(size_t nmemb, size_t size)
{
    allocations++;
    return __libc_calloc(nmemb, size);
}

PROBE_EXPORT void *realloc(void *ptr, size_t size)
{
    allocations++;
    return __libc_realloc(ptr, size);
}
#endif

struct job {
    tc_status (*run)(const struct job *job);
    tc_kernel *kernel;
    tc_cache *cache;
    struct call call;
    tc_stream stream;
    tc_status expected;
    struct steps *steps;
};

static bool forbid_system_calls(void)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {COUNT_OF(only_exit), only_exit};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void run_confined(void *context)
{
    const struct job *job = context;
    if (!forbid_system_calls()) {
        _exit(CANNOT_FILTER);
    }
    allocations = 0;
    if (job->run(job) != job->expected) {
        _exit(WRONG_STATUS);
    }
    _exit(allocations > 0 ? ALLOCATED : 0);
}

static int outcome_of(struct job job)
{
    if (IS_SANITIZED) {
        skip_because("a sanitizer allocates and makes system calls of its own");
    }
    int status = wait_for_child(start_child(run_confined, &job));
    if (status == CANNOT_FILTER) {
        skip_because("seccomp filters are not available");
    }
    return status;
}

static tc_status run_launch(const struct job *job)
{
    return tc_launch(job->kernel, job->call.args, job->call.count, job->stream);
}

static tc_status run_dispatch(const struct job *job)
{
    return tc_dispatch(job->cache, "k", job->call.args, job->call.count, job->stream);
}

static tc_status run_allocation(const struct job *job)
{
    (void)job;
    char *volatile copy = strdup("from within libc");
    free(copy);
    return TC_OK;
}

static tc_status run_system_call(const struct job *job)
{
    (void)job;
    getppid();
    return TC_OK;
}

static void both_offences_would_be_noticed(void **state)
{
    (void)state;
    assert_int_equal(outcome_of((struct job){.run = run_allocation}), ALLOCATED);
    assert_int_equal(outcome_of((struct job){.run = run_system_call}), STATUS_SIGNALLED + SIGSYS);
}

static int launch_outcome(tc_kernel *kernel, const char *args, tc_status expected)
{
    tc_stream stream = fake_stream(fake_primary_context(0));
    return outcome_of(
        (struct job){run_launch, kernel, NULL, call_of(args), stream, expected, NULL});
}

static void even_a_first_launch_is_free(void **state)
{
    (void)state;
    const char *signature = "optional x: f32[n], zeroed out y: f32[n], alpha: f32, "
                            "workspace w: f32[n] where n % 2 == 0";
    tc_kernel *on_host = host_kernel(signature);
    assert_int_equal(launch_outcome(on_host, "f32[4], f32[4], 0.5, workspace 16", TC_OK), 0);
    assert_int_equal(launch_outcome(on_host, "none, pointer, 1, 4, workspace 16", TC_OK), 0);
    assert_int_equal(
        launch_outcome(gpu_kernel(signature), "pointer, f32[4] cuda 0, 0.5, workspace 16", TC_OK),
        0);
}

static void a_refusal_is_free(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n] where n % 2 == 0");
    assert_int_equal(launch_outcome(kernel, "f32[3]", TC_ERROR_ARGUMENT), 0);
    assert_int_equal(launch_outcome(kernel, "f32[4] strides [2]", TC_ERROR_LAYOUT), 0);
}

static int repeated_dispatch_outcome(tc_cache *cache, const char *args, tc_status expected)
{
    assert_status(dispatch(cache, "k", args), expected);
    return outcome_of((struct job){run_dispatch, NULL, cache, call_of(args), NULL, expected, NULL});
}

static void a_repeated_dispatch_is_free_whether_it_hits_or_misses(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "other", 1, "");
    assert_int_equal(repeated_dispatch_outcome(view(path), "f32[4]", TC_ERROR_NO_MATCH), 0);

    add_probe(path, "k", 1, "x: f32[n] where n % 2 == 0");
    add_gpu_probe(path, "k", 2, "x: f32[8]", "sm_90");
    tc_cache *cache = view(path);
    assert_int_equal(repeated_dispatch_outcome(cache, "f32[4]", TC_OK), 0);
    assert_int_equal(repeated_dispatch_outcome(cache, "f32[8] cuda 0", TC_OK), 0);
    assert_int_equal(repeated_dispatch_outcome(cache, "f32[3]", TC_ERROR_NO_MATCH), 0);
    assert_int_equal(repeated_dispatch_outcome(cache, "f32[4] + 1", TC_ERROR_LAYOUT), 0);
}

static tc_status run_replay_and_patch(const struct job *job)
{
    struct steps *steps = job->steps;
    assert_ok(launch_steps(steps));
    truncate_steps(steps, 0);
    set(steps, 0, STEP("call", .n = 8));
    set(steps, 1, STEP("cubin", .n = 8, .buffer = 1));
    set(steps, 2, STEP("ffi", .n = 8, .buffer = 1));
    return launch_steps(steps);
}

static void replaying_and_patching_our_own_launches_are_free(void **state)
{
    (void)state;
    struct steps *steps = open_steps();
    set(steps, 0, STEP("call", .n = 8));
    set(steps, 1, STEP("cubin", .n = 8));
    set(steps, 2, STEP("ffi", .n = 8));
    assert_rebuilt(steps);
    assert_int_equal(outcome_of((struct job){.run = run_replay_and_patch, .steps = steps}), 0);
    close_steps(steps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_offences_would_be_noticed),
        cmocka_unit_test(even_a_first_launch_is_free),
        cmocka_unit_test(a_refusal_is_free),
        cmocka_unit_test(a_repeated_dispatch_is_free_whether_it_hits_or_misses),
        cmocka_unit_test(replaying_and_patching_our_own_launches_are_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
