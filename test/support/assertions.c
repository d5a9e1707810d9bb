#include "support/assertions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail_test_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

int skip_program(const char *reason)
{
    const char *require_all = getenv("REQUIRE_ALL");
    printf("skipped: %s\n", reason);
    return require_all && strcmp(require_all, "1") == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
    abort();
}

void assert_status_at(const char *file, int line, tc_status actual, tc_status expected)
{
    if (actual != expected) {
        fail_test_at(file, line, "expected \"%s\", got \"%s\": %s", tc_status_name(expected),
                     tc_status_name(actual), actual == TC_OK ? "no error" : tc_last_error());
    }
}

void assert_contains_at(const char *file, int line, const char *text, ...)
{
    if (!text) {
        fail_test_at(file, line, "expected text, got NULL");
    }
    va_list fragments;
    va_start(fragments, text);
    const char *missing = va_arg(fragments, const char *);
    while (missing && strstr(text, missing)) {
        missing = va_arg(fragments, const char *);
    }
    va_end(fragments);
    if (missing) {
        fail_test_at(file, line, "expected \"%s\" in:\n%s", missing, text);
    }
}

void assert_lacks_at(const char *file, int line, const char *text, const char *fragment)
{
    if (strstr(text, fragment)) {
        fail_test_at(file, line, "did not expect \"%s\" in:\n%s", fragment, text);
    }
}
