/* The calling thread's last error. Reporting one never allocates. */
#ifndef TC_BASE_ERROR_H
#define TC_BASE_ERROR_H

#include <errno.h>
#include <stdbool.h>

#include <tilecache.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For what every launch runs. The linker gathers such functions, so that they take few pages. */
#define HOT __attribute__((hot))

enum { ERROR_TEXT_SIZE = 4096 };

/* Each of these may be given tc_last_error() as an argument, to build on it. */
PRINTF_LIKE(1) __attribute__((cold)) void error_set(const char *format, ...);
PRINTF_LIKE(1) __attribute__((cold)) void error_set_errno(const char *format, ...);
PRINTF_LIKE(1) __attribute__((cold)) void error_prefix(const char *format, ...);
PRINTF_LIKE(1) __attribute__((cold)) void error_append(const char *format, ...);

/* Makes `text` the last error without copying it. Call error_release before freeing it. */
void error_borrow(const char *text);
void error_release(const char *text);

/* A failure that is put aside while work goes on. It starts zeroed, with none. */
struct kept_error {
    tc_status status;
    char text[ERROR_TEXT_SIZE];
};

/* Keeps `status` and the last error. The second leaves a failure that is there already. */
void error_keep(struct kept_error *kept, tc_status status);
void error_keep_first(struct kept_error *kept, tc_status status);

/* Makes a kept failure the last error again. Returns its status, or TC_OK if there is none. */
tc_status error_restore(const struct kept_error *kept);

/* Puts the kept text back whatever its status, after work that must leave the last error alone. */
void error_restore_text(const struct kept_error *kept);

/*
 * Whether the failure that has just given `status` is the machine's, and says nothing of the file:
 * memory, descriptors or the disk. It must not be passed over or remembered, as damage may be.
 */
bool error_is_transient(tc_status status);

/* No caller has an array of more items than this, so a larger count is garbage. */
enum { MAX_ARRAY_COUNT = 1 << 24 };

/* For a count that a public function is given. Fails with TC_ERROR_ARGUMENT. */
tc_status check_count(const char *function, const char *name, size_t count, size_t limit);

/*
 * Set the error and yield the status: `return fail(TC_ERROR_IO, "...")`. They are macros so that
 * the compiler and static analysers can see which status comes back.
 */
#define fail(status, ...) (error_set(__VA_ARGS__), (tc_status)(status))
#define fail_no_memory() fail(TC_ERROR_NO_MEMORY, "out of memory")

/* Adds ": " and the meaning of errno, which it preserves. */
#define fail_errno(...)                                                                            \
    (error_set_errno(__VA_ARGS__), (tc_status)(errno == ENOMEM ? TC_ERROR_NO_MEMORY : TC_ERROR_IO))

/* Returns from the calling function if a call fails. Use it where nothing needs cleaning up.
 */
#define TRY(...)                                                                                   \
    do {                                                                                           \
        tc_status try_status = (__VA_ARGS__);                                                      \
        if (try_status != TC_OK) {                                                                 \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Puts context and ": " before the last error. */
#define fail_within(status, ...) (error_prefix(__VA_ARGS__), (tc_status)(status))

#endif
