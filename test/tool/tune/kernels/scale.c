/*
 * y = 2 * x, as quickly and as wrongly as its macros say. It sleeps unless n is from FROM to TO, so
 * a test's winners lead by a factor of about a thousand. Each run adds a line to the file $RUNS.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum fault {
    NONE,
    HANG,
    CRASH,
    EXIT,
    ERROR,
    GPU_FAULT,
    HALF,
    ACCUMULATE,
    CHANGE_INPUT,
    WRITE_BEFORE,
    WRITE_AFTER,
    WRONG_LATER,
    CRASH_LATER,
    ONE_OFF,
    ALL_OFF,
    CHATTER
};

#ifndef FAULT
#define FAULT NONE
#endif
#ifndef FAULTY_AT
#define FAULTY_AT 0 /* the only n with the fault; 0 for all */
#endif
#ifndef FROM
#define FROM 0
#endif
#ifndef TO
#define TO 1000000
#endif
#ifndef ID
#define ID 0
#endif

enum { NAP_MICROSECONDS = 1000, ILLEGAL_ADDRESS = 700 };

static const enum fault own_fault = FAULT;
static const int faulty_at = FAULTY_AT;
static const int fast_from = FROM;
static const int fast_to = TO;

const char *get_last_error(void)
{
    return "no \x1b[31mluck";
}

void note_run(int n)
{
    const char *path = getenv("RUNS");
    FILE *runs = path ? fopen(path, "a") : NULL;
    if (runs) {
        fprintf(runs, "ID=%d n=%d;\n", ID, n);
        fclose(runs);
    }
}

/* As on a real GPU, the process can do nothing more there. */
static void fault_the_fake_gpu(void)
{
    void (*fake_fail)(const char *function, int result);
    *(void **)&fake_fail = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_fail");
    fake_fail("cuStreamSynchronize", ILLEGAL_ADDRESS);
}

static int misbehave(enum fault fault, float *x, float *y, int n)
{
    static int runs;
    runs++;
    if (fault == HANG) {
        pause();
    } else if (fault == CRASH || (fault == CRASH_LATER && runs > 1)) {
        abort();
    } else if (fault == EXIT) {
        _exit(0);
    } else if (fault == GPU_FAULT) {
        fault_the_fake_gpu();
    } else if (fault == CHANGE_INPUT) {
        x[n - 1] = 0;
    } else if (fault == WRITE_BEFORE) {
        y[-1024] = 0;
    } else if (fault == WRITE_AFTER) {
        y[n] = 0;
    } else if (fault == ONE_OFF || (fault == WRONG_LATER && runs > 1)) {
        y[3] += 1;
    } else if (fault == CHATTER) {
        puts("chatter");
        fflush(stdout);
    }
    return fault == ERROR ? -1 : 0;
}

int call(float *x, float *y, int n)
{
    enum fault fault = faulty_at == 0 || n == faulty_at ? own_fault : NONE;
    note_run(n);
    if (n < fast_from || n > fast_to) {
        usleep(NAP_MICROSECONDS);
    }
    float factor = fault == ALL_OFF ? 2.02F : 2;
    int count = fault == HALF ? n / 2 : n;
    for (int i = 0; i < count; i++) {
        y[i] = factor * x[i] + (fault == ACCUMULATE ? y[i] : 0);
    }
    return misbehave(fault, x, y, n);
}
