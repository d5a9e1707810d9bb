#include "abi/debug_name.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/text.h"

/* Symbols are not worth leaving the program short of descriptors. */
enum { MAX_KEPT_DESCRIPTORS = 256, LIMIT_PER_KEPT_DESCRIPTOR = 16 };

enum { SPARE_NAME_SIZE = 64 };

static size_t name_size(const struct binary *binary)
{
    return strlen(binary->artifact->path) + SPARE_NAME_SIZE;
}

tc_status debug_name_reserve(const struct binary *binary, char **name)
{
    *name = malloc(name_size(binary));
    return *name ? TC_OK : fail_no_memory();
}

static bool may_keep_descriptor(void)
{
    static atomic_size_t asked_count;
    struct rlimit limit;
    size_t count = atomic_fetch_add(&asked_count, 1);
    return count < MAX_KEPT_DESCRIPTORS && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           count < limit.rlim_cur / LIMIT_PER_KEPT_DESCRIPTOR;
}

/* `loaded_as` starts with "/proc/", the process's number there, and then the thread's part. */
static bool name_by_descriptor(const char *loaded_as, int fd, char *name, size_t size)
{
    const char *thread = strstr(loaded_as, "/task/");
    int kept;
    struct stat info;
    if (!thread || !may_keep_descriptor() || os_duplicate(fd, loaded_as, &kept, &info) != TC_OK) {
        return false;
    }
    snprintf(name, size, "/.%.*s/fd/%d", (int)(thread - loaded_as), loaded_as, kept);
    return true;
}

/* Each name starts with "/.", or the loader would give this library to whoever opens that path. */
void debug_name_give(struct code *code, const struct binary *binary, int fd, char *name)
{
    struct link_map *library;
    if (dlinfo(code->library, RTLD_DI_LINKMAP, &library) != 0 ||
        !starts_with(library->l_name, "/proc/")) {
        free(name); /* The program had loaded the same file already, by a name of its own. */
        return;
    }
    const char *path = binary->artifact->path;
    if (!binary->is_part_of_file) {
        snprintf(name, name_size(binary), "/.%s", path);
    } else if (!name_by_descriptor(library->l_name, fd, name, name_size(binary))) {
        snprintf(name, name_size(binary), "/.%s (a part)", path);
    }
    code->loader_name = library->l_name;
    __atomic_store_n(&library->l_name, name, __ATOMIC_RELEASE);
}
