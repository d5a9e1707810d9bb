/* Times `tilecache check`, as a whole process, for m = 1 to 1,000,000 against 1,000 variants. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "bench/support/samples.h"
#include "support/test.h"

enum { VARIANTS = 1000, RUNS = 5 };

#define GEMM(m) "A: f16[" m ", 1024], B: f16[1024, n], out C: f16[" m ", n]"

static const char *static_m(int i)
{
    return format(GEMM("%d"), i * 997, i * 997);
}

static const char *ranges(int i)
{
    return format(GEMM("m") " where m > %d, m <= %d", (i - 1) * 1000, i * 1000);
}

static const char *divisors(int i)
{
    return format(GEMM("m") " where m %% %d == 0", i + 1);
}

static const char *residues(int i)
{
    return format(GEMM("m") " where m %% 1000 == %d", i - 1);
}

static const char *mixed(int i)
{
    return i % 4 == 0 ? static_m(i)
                      : format(GEMM("m") " where m %% %d == 0, m >= %d, m < %d, n %% %d == 0",
                               1 << i % 7, i * 900, i * 1100, 256 << i % 4);
}

static const struct variant_set {
    const char *name;
    const char *(*signature)(int i);
} sets[] = {
    {"static", static_m},   {"ranges", ranges}, {"divisors", divisors},
    {"residues", residues}, {"mixed", mixed},
};

static void fill(const char *path, const struct variant_set *set, const char *library)
{
    tc_change *change;
    assert_ok(tc_begin_change(path, set->name, TC_WRITE_NEW, &change));
    for (int i = 1; i <= VARIANTS; i++) {
        tc_kernel_file file = TC_KERNEL_FILE_INIT;
        file.path = library;
        file.signature = set->signature(i);
        file.target = "sm_90";
        assert_ok(tc_change_add_file(change, &file, NULL));
    }
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
}

static double child_cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static void time_variant_set(const char *path, const char *name)
{
    const char *command = format("exec '%s' --cache '%s' check %s m=1..1000000 n=1024 "
                                 "--target sm_90 --signature '" GEMM("m") "'",
                                 build_path("tilecache"), path, name);
    struct outcome outcome;
    double start = now_ns();
    double cpu = child_cpu_seconds();
    for (int run = 0; run < RUNS; run++) {
        outcome = run_shell(command);
        assert_contains(outcome.out, "sm_90: ");
    }
    const char *verdict = strstr(outcome.out, "sm_90: ");
    printf("%-9s %5.2f s  %5.2f s of CPU  %.*s\n", name, (now_ns() - start) * 1e-9 / RUNS,
           (child_cpu_seconds() - cpu) / RUNS, (int)strcspn(verdict, "\n"), verdict);
}

int main(void)
{
    const char *path = scratch_path("cache");
    const char *library = compile_kernel("int call(void) { return 0; }");
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        fill(path, &sets[i], library);
        time_variant_set(path, sets[i].name);
    }
    return 0;
}
