#include "base/os_loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/text.h"

/* The loader tells its errno only as the end of its message. */
static tc_status judge_reason(const char *reason)
{
    if (strstr(reason, "failed to map") || strstr(reason, "cannot map") ||
        strstr(reason, "annot allocate") || strstr(reason, "out of memory")) {
        errno = ENOMEM;
        return fail(TC_ERROR_NO_MEMORY, "%s", reason);
    }
    for (int number = 1; number <= EHWPOISON; number++) {
        char meaning[128];
        if (ends_with(reason, strerror_r(number, meaning, sizeof meaning))) {
            errno = number;
            return fail(error_is_transient(TC_ERROR_IO) ? TC_ERROR_IO : TC_ERROR_UNSUPPORTED, "%s",
                        reason);
        }
    }
    return fail(TC_ERROR_UNSUPPORTED, "%s", reason);
}

tc_status os_load_library(const char *path, int flags, void **library)
{
    errno = 0;
    *library = dlopen(path, flags);
    if (*library) {
        return TC_OK;
    }
    /* The loader blames some failed allocations on a missing file. */
    bool lacks_memory = errno == ENOMEM;
    locale_t locale = c_locale_enter();
    const char *reason = dlerror();
    tc_status status =
        lacks_memory ? fail_no_memory() : judge_reason(reason ? reason : "no reason given");
    c_locale_leave(locale);
    return status;
}
