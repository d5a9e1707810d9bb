/*
 * How the cost of each input grows: from its usual size to ten times that, and from a tenth of its
 * limit to the limit, where a quadratic term would show. An argument picks inputs by name.
 */
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "limits/inputs/inputs.h"

/* An input with no limit is taken to this many times its usual size. */
enum { UNLIMITED_FACTOR = 100, MIN_RUNS = 5, MAX_RUNS = 200 };
static const double enough_seconds = 0.05;

struct cost {
    double seconds;
    double kib;
};

struct trial {
    const struct input *input;
    size_t size;
    struct cost *cost; /* shared with the parent */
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

static void run_trial(void *context)
{
    const struct trial *trial = context;
    const char *made = trial->input->make(trial->size);
    double heap_before = peak_heap_bytes = heap_bytes;
    double total = 0;
    trial->cost->seconds = INFINITY;
    for (int run = 0; run < MIN_RUNS || (total < enough_seconds && run < MAX_RUNS); run++) {
        double start = cpu_seconds();
        assert_ok(trial->input->use(made));
        double seconds = cpu_seconds() - start;
        total += seconds;
        trial->cost->seconds = fmin(trial->cost->seconds, seconds);
        if (run == 0) {
            trial->cost->kib = (peak_heap_bytes - heap_before) / (double)KIB;
        }
    }
    if (strncmp(made, "exec ", strlen("exec ")) == 0) {
        trial->cost->kib = resident_kib(made);
    }
}

static struct cost cost_of(const struct input *input, size_t size)
{
    struct cost *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    run_in_child(run_trial, &(struct trial){input, size, shared});
    struct cost cost = *shared;
    munmap(shared, sizeof *shared);
    return cost;
}

static const char *ratios(struct cost small, struct cost large)
{
    const char *memory = small.kib > 0 ? format("%.1f", large.kib / small.kib) : "-";
    return format("%.1f / %s", large.seconds / small.seconds, memory);
}

static void print_row(const struct input *input)
{
    size_t tenth = (input->limit > 0 ? input->limit : input->usual * UNLIMITED_FACTOR) / 10;
    struct cost usual = cost_of(input, input->usual);
    struct cost top = cost_of(input, tenth * 10);
    printf("| %s | %zu | %s | %zu | %s | %.3g | %.3g |\n", input->name, input->usual,
           ratios(usual, cost_of(input, input->usual * 10)), tenth * 10,
           ratios(cost_of(input, tenth), top), top.seconds * 1e3, top.kib / (double)KIB);
}

int main(int argc, char **argv)
{
    /* Left to adapt, glibc would keep small inputs' pages between runs, but not large ones'. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    any_kernel(); /* so that the children share it, and the scratch directory */
    printf("Ratios are of CPU time / peak memory.\n\n"
           "| Input | Usual | At 10 times that | Large | Against a tenth of that | ms | MiB |\n"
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
