#include "streams.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void streams_reserve(void)
{
    int fd;
    do {
        fd = open("/dev/null", O_RDONLY);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

int streams_divert_output(void)
{
    fflush(stdout);
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (saved >= 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    return saved;
}

void streams_restore_output(int saved)
{
    if (saved >= 0) {
        fflush(stdout);
        clearerr(stdout); /* what a kernel could not print is no loss to the report */
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
}

tc_status streams_check_output(void)
{
    if (fflush(stdout) != 0) {
        return fail_errno("cannot write to standard output");
    }
    return ferror(stdout) ? fail(TC_ERROR_IO, "cannot write to standard output") : TC_OK;
}
