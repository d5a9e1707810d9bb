#include "log.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "base/os.h"

enum { MAX_LOG_SIZE = 256 << 20, MAX_GIST = 300 };

tc_status log_start(const char *path, const char *const *argv, int *fd)
{
    char directory[PATH_MAX];
    os_parent(path, directory);
    TRY(os_make_directories(directory));
    *fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (*fd < 0) {
        return fail_errno("cannot write %s", path);
    }
    for (size_t i = 0; argv[i]; i++) {
        dprintf(*fd, "%s%s", escape(argv[i]), argv[i + 1] ? " " : "\n");
    }
    return TC_OK;
}

/* What the program printed; empty if the log cannot be read. */
static char *log_output(const char *path)
{
    struct bytes log = {0};
    bool is_read = os_read_file(path, MAX_LOG_SIZE, &log) == TC_OK;
    const char *command_end = is_read ? strchr(log.data, '\n') : NULL;
    char *output = format("%s", command_end ? command_end + 1 : "");
    free(log.data);
    return output;
}

static bool reports_an_error(const char *line)
{
    /* As compilers, ptxas and linkers put it. */
    return strstr(line, "error:") || strstr(line, "error   :") || strstr(line, "undefined ref");
}

/* A compiler puts its first error near the top, and Python its exception on the last line. */
const char *log_gist(const char *path)
{
    const char *gist = "it printed nothing";
    char *rest = log_output(path);
    while (rest && !reports_an_error(gist)) {
        const char *line = strsep(&rest, "\r\n");
        line += strspn(line, " \t");
        if (line[0] != '\0') {
            gist = line;
        }
    }
    return format("%.*s", MAX_GIST, gist);
}
