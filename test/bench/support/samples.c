#include "bench/support/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "support/test.h"

/* Outside a test, cmocka explains a failed assertion only when told to abort. */
__attribute__((constructor)) static void explain_assertions(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
}

double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void print_sample(const char *work, const char *contender, double value, const char *unit)
{
    printf("%s\t%s\t%.6g\t%s\n", work, contender, value, unit);
    fflush(stdout);
}

void print_method(const char *work, const char *text)
{
    printf("%s\t%s\n", work, text);
    fflush(stdout);
}

void run_again(const char *const argv[])
{
    struct outcome outcome = run_program(argv);
    if (outcome.status != 0) {
        fail_test("%s ended with status %d: %s", argv[0], outcome.status, outcome.err);
    }
    fputs(outcome.out, stdout);
    fflush(stdout);
}
