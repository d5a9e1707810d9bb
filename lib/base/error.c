#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/utf8.h"

static _Thread_local char own_text[ERROR_TEXT_SIZE];
static _Thread_local const char *borrowed_text;

const char *tc_last_error(void)
{
    return borrowed_text ? borrowed_text : own_text;
}

/* Messages quote files and end up in logs and terminals, so only printable UTF-8 gets through. */
static void store(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0') {
        size_t size = text[length] == '\n' ? 1 : utf8_printable_size(text + length);
        if (size == 0) {
            own_text[length++] = '?';
        } else {
            memcpy(own_text + length, text + length, size);
            length += size;
        }
    }
    own_text[length] = '\0';
    borrowed_text = NULL;
}

static void append(char text[ERROR_TEXT_SIZE], const char *more)
{
    strncat(text, more, ERROR_TEXT_SIZE - 1 - strlen(text));
}

__attribute__((format(printf, 2, 0))) static void compose(const char *before, const char *format,
                                                          va_list arguments, const char *after)
{
    int saved_errno = errno;
    char text[ERROR_TEXT_SIZE] = "";
    append(text, before);
    size_t length = strlen(text);
    vsnprintf(text + length, sizeof text - length, format, arguments);
    if (after) {
        append(text, ": ");
        append(text, after);
    }
    store(text);
    errno = saved_errno;
}

void error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose("", format, arguments, NULL);
    va_end(arguments);
}

void error_set_errno(const char *format, ...)
{
    char meaning[128];
    va_list arguments;
    va_start(arguments, format);
    locale_t locale = c_locale_enter();
    compose("", format, arguments, strerror_r(errno, meaning, sizeof meaning));
    c_locale_leave(locale);
    va_end(arguments);
}

void error_prefix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose("", format, arguments, tc_last_error());
    va_end(arguments);
}

void error_append(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(tc_last_error(), format, arguments, NULL);
    va_end(arguments);
}

void error_borrow(const char *text)
{
    borrowed_text = text;
}

void error_release(const char *text)
{
    if (text && borrowed_text == text) {
        store(text);
    }
}

void error_keep(struct kept_error *kept, tc_status status)
{
    kept->status = status;
    snprintf(kept->text, sizeof kept->text, "%s", tc_last_error());
}

void error_keep_first(struct kept_error *kept, tc_status status)
{
    if (kept->status == TC_OK && status != TC_OK) {
        error_keep(kept, status);
    }
}

void error_restore_text(const struct kept_error *kept)
{
    store(kept->text);
}

tc_status error_restore(const struct kept_error *kept)
{
    if (kept->status != TC_OK) {
        store(kept->text);
    }
    return kept->status;
}

bool error_is_transient(tc_status status)
{
    static const int lasting[] = {ENOENT, ENOTDIR, EISDIR, EACCES, EPERM,
                                  ELOOP,  EINVAL,  ENXIO,  ENODEV, ENAMETOOLONG};
    for (size_t i = 0; status == TC_ERROR_IO && i < sizeof lasting / sizeof lasting[0]; i++) {
        if (errno == lasting[i]) {
            return false;
        }
    }
    return status == TC_ERROR_IO || status == TC_ERROR_NO_MEMORY;
}

const char *tc_status_name(tc_status status)
{
    static const char *const names[] = {
        [TC_OK] = "ok",
        [TC_ERROR_NO_MATCH] = "no match",
        [TC_ERROR_AMBIGUOUS] = "ambiguous",
        [TC_ERROR_ARGUMENT] = "bad argument",
        [TC_ERROR_LAYOUT] = "wrong layout",
        [TC_ERROR_CORRUPT] = "corrupt",
        [TC_ERROR_UNTRUSTED] = "untrusted",
        [TC_ERROR_UNSUPPORTED] = "unsupported",
        [TC_ERROR_NO_DRIVER] = "no driver",
        [TC_ERROR_NOT_PREPARED] = "not prepared",
        [TC_ERROR_KERNEL] = "kernel failure",
        [TC_ERROR_IO] = "I/O error",
        [TC_ERROR_NO_MEMORY] = "out of memory",
        [TC_ERROR_DRIVER] = "driver failure",
        [TC_ERROR_NAME_IN_USE] = "name in use",
    };
    return (size_t)status < sizeof names / sizeof names[0] ? names[status] : "unknown status";
}

tc_status check_count(const char *function, const char *name, size_t count, size_t limit)
{
    return count <= limit ? TC_OK
                          : fail(TC_ERROR_ARGUMENT, "%s: %s is %zu, over the limit of %zu",
                                 function, name, count, limit);
}
