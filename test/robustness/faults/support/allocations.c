/* Never instrumented, since a sanitizer calls malloc before it is ready. */
#include "robustness/faults/support/allocations.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPLACEMENT __attribute__((visibility("default")))
#define IF_SANITIZED __attribute__((weak))

extern __typeof__(malloc) __libc_malloc, __interceptor_malloc IF_SANITIZED;
extern __typeof__(calloc) __libc_calloc, __interceptor_calloc IF_SANITIZED;
extern __typeof__(realloc) __libc_realloc, __interceptor_realloc IF_SANITIZED;
extern __typeof__(free) __libc_free, __interceptor_free IF_SANITIZED;

enum { MAX_LIVE = 1 << 16 };

static bool (*allocation_fails)(void);
static _Thread_local enum watch own_watch;

static struct {
    uintptr_t start;
    uintptr_t end;
} fake_driver;

static uintptr_t live[MAX_LIVE];
static atomic_size_t live_count;
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

/* Not a mutex, which a sanitizer would see: an ending thread calls free after it has let go. */
static void lock(void)
{
    while (atomic_flag_test_and_set(&is_locked)) {
        syscall(SYS_sched_yield);
    }
}

static int find_fake_driver(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    for (size_t i = 0; strstr(library->dlpi_name, "libcuda.so") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            fake_driver.start = library->dlpi_addr + segment->p_vaddr;
            fake_driver.end = fake_driver.start + segment->p_memsz;
        }
    }
    return 0;
}

void intercept_allocations(bool (*fails)(void))
{
    dl_iterate_phdr(find_fake_driver, NULL);
    allocation_fails = fails;
}

void set_watch(enum watch watch)
{
    own_watch = watch;
}

enum watch current_watch(void)
{
    return own_watch;
}

size_t live_allocations(void)
{
    return live_count;
}

static enum watch watch_over(const void *caller)
{
    bool is_driver = (uintptr_t)caller >= fake_driver.start && (uintptr_t)caller < fake_driver.end;
    return is_driver ? UNWATCHED : own_watch;
}

static bool is_refused(enum watch watch)
{
    if (watch == UNWATCHED || !allocation_fails || !allocation_fails()) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

static void *remember(void *memory, enum watch watch)
{
    if (memory && watch == WATCHED) {
        lock();
        if (live_count == MAX_LIVE) {
            abort();
        }
        live[live_count++] = (uintptr_t)memory;
        atomic_flag_clear(&is_locked);
    }
    return memory;
}

/* Returns whether it was counted. */
static bool forget(const void *memory)
{
    bool is_found = false;
    if (memory && live_count > 0) {
        lock();
        for (size_t i = live_count; !is_found && i-- > 0;) {
            is_found = live[i] == (uintptr_t)memory;
            if (is_found) {
                live[i] = live[--live_count];
            }
        }
        atomic_flag_clear(&is_locked);
    }
    return is_found;
}

REPLACEMENT void *malloc(size_t size)
{
    enum watch watch = watch_over(__builtin_return_address(0));
    if (is_refused(watch)) {
        return NULL;
    }
    return remember((__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size), watch);
}

REPLACEMENT void *calloc(size_t nmemb, size_t size)
{
    enum watch watch = watch_over(__builtin_return_address(0));
    if (is_refused(watch)) {
        return NULL;
    }
    return remember((__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(nmemb, size),
                    watch);
}

REPLACEMENT void *realloc(void *ptr, size_t size)
{
    enum watch watch = watch_over(__builtin_return_address(0));
    if (is_refused(watch)) {
        return NULL;
    }
    watch = forget(ptr) ? WATCHED : watch;
    return remember((__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(ptr, size),
                    watch);
}

REPLACEMENT void free(void *ptr)
{
    forget(ptr);
    (__interceptor_free ? __interceptor_free : __libc_free)(ptr);
}

/* A sanitizer's versions of these two would go round the above. */

REPLACEMENT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(nmemb, size, &bytes) ? NULL : realloc(ptr, bytes);
}

REPLACEMENT char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}
