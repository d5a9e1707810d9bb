/*
 * How the cost of each input grows: from its usual size to ten times that, and from a tenth of its
 * limit to the limit, where a quadratic term would show. An argument picks inputs by name.
 */
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "bench/support/samples.h"
#include "robustness/limits/inputs/inputs.h"

/* An input with no limit is taken to this many times its usual size. */
enum { UNLIMITED_FACTOR = 100, MIN_RUNS = 7, MAX_RUNS = 200 };
static const double enough_seconds = 0.1;

struct cost {
    double seconds;
    double kib;
};

struct trial {
    const struct input *input;
    size_t size;
    bool shows_cost;
};

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);

static double heap_bytes;
static double peak_heap_bytes;

static void *counted(void *memory)
{
    heap_bytes += (double)malloc_usable_size(memory);
    peak_heap_bytes = fmax(peak_heap_bytes, heap_bytes);
    return memory;
}

/* These stand in for glibc's own, also for jansson. */
#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    return counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    heap_bytes -= (double)malloc_usable_size(memory);
    return counted(__libc_realloc(memory, size));
}

void free(void *memory)
{
    heap_bytes -= (double)malloc_usable_size(memory);
    __libc_free(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop

/* Of this process and of the tool, if it has run. */
static double cpu_seconds(void)
{
    struct timespec own;
    struct rusage children;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    double whole = (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec);
    double microseconds = (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec);
    return whole + microseconds * 1e-6 + (double)own.tv_nsec * 1e-9;
}

/* What GNU time says of the command. Our own children would start with our resident size. */
static double resident_kib(const char *command)
{
    const char *report = scratch_path("report");
    run_program(
        (const char *[]){"time", "-q", "-f", "%M", "-o", report, "sh", "-c", command, NULL});
    return strtod(read_file(report, NULL), NULL);
}

static struct cost cost_of_use(const struct input *input, const char *made)
{
    double heap_before = peak_heap_bytes = heap_bytes;
    double start = cpu_seconds();
    assert_ok(input->use(made));
    return (struct cost){cpu_seconds() - start, (peak_heap_bytes - heap_before) / (double)KIB};
}

/* The two sizes take turns, so that a slow spell of the machine hits both. */
static void compare_sizes(void *context)
{
    const struct trial *trial = context;
    const char *small_input = trial->input->make(trial->size);
    const char *large_input = trial->input->make(trial->size * 10);
    struct cost small = {0};
    struct cost large = {0};
    double ratios[MAX_RUNS];
    size_t count = 0;
    for (double total = 0; count < MIN_RUNS || (total < enough_seconds && count < MAX_RUNS);) {
        small = cost_of_use(trial->input, small_input);
        large = cost_of_use(trial->input, large_input);
        ratios[count++] = large.seconds / small.seconds;
        total += large.seconds;
    }
    if (strncmp(small_input, "exec ", strlen("exec ")) == 0) {
        small.kib = resident_kib(small_input);
        large.kib = resident_kib(large_input);
    }
    printf(" %zu | %.1f / %.1f |", trial->size, median_of(ratios, count),
           small.kib > 0 ? large.kib / small.kib : 1);
    if (trial->shows_cost) {
        printf(" %.1f | %.1f |", large.seconds * 1e3, large.kib / (double)KIB);
    }
}

static void print_row(const struct input *input)
{
    size_t largest = input->limit > 0 ? input->limit : input->usual * UNLIMITED_FACTOR;
    printf("| %s |", input->name);
    run_in_child(compare_sizes, &(struct trial){input, input->usual, false});
    run_in_child(compare_sizes, &(struct trial){input, largest / 10, true});
    printf("\n");
}

int main(int argc, char **argv)
{
    /* Left to adapt, glibc would keep small inputs' pages between runs, but not large ones'. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    any_kernel(); /* so that the children share it, and the scratch directory */
    printf("Growth is the ratio of CPU time / of peak memory, at ten times the size before it.\n\n"
           "| Input | Usual size | Growth | Large size | Growth | ms then | MiB then |\n"
           "|---|---|---|---|---|---|---|\n");
    for (const struct input *const *inputs = all_inputs; *inputs; inputs++) {
        for (const struct input *input = *inputs; input->name; input++) {
            if (input->usual > 0 && (argc < 2 || strstr(input->name, argv[1]))) {
                print_row(input);
            }
        }
    }
    return 0;
}
