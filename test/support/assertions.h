/* cmocka, and assertions about statuses and messages. The macros only add the caller's line. */
#ifndef TEST_SUPPORT_ASSERTIONS_H
#define TEST_SUPPORT_ASSERTIONS_H

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <tilecache.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Unlike cmocka's own, these tell static analysers that they do not return. */
#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
__attribute__((noreturn)) void skip_because(const char *reason);

/* The same for a benchmark. Returns its exit status, which REQUIRE_ALL=1 makes a failure. */
int skip_program(const char *reason);

/* On failure these print tc_last_error(). */
#define assert_ok(call) assert_status(call, TC_OK)
#define assert_status(call, expected) assert_status_at(__FILE__, __LINE__, call, expected)

/* The call fails with `expected`, and its message contains each of the strings that follow. */
#define assert_error(call, expected, ...)                                                          \
    (assert_status(call, expected), assert_contains(tc_last_error(), __VA_ARGS__))

#define assert_contains(text, ...) assert_contains_at(__FILE__, __LINE__, text, __VA_ARGS__, NULL)
#define assert_lacks(text, fragment) assert_lacks_at(__FILE__, __LINE__, text, fragment)

__attribute__((format(printf, 3, 4), noreturn)) void fail_test_at(const char *file, int line,
                                                                  const char *format, ...);
void assert_status_at(const char *file, int line, tc_status actual, tc_status expected);
__attribute__((sentinel)) void assert_contains_at(const char *file, int line, const char *text,
                                                  ...);
void assert_lacks_at(const char *file, int line, const char *text, const char *fragment);

#endif
