#include "support/scratch.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/assertions.h"
#include "support/files.h"

enum { ALIGNMENT = 256 };

/* Heads each allocation, to keep it reachable for leak checkers. */
struct block {
    struct block *next;
};

static struct block *blocks;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static char *root;
static pid_t root_owner;

void *scratch_memory(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, ALIGNMENT + size) != 0) {
        fail_test("out of memory");
    }
    struct block *block = memset(memory, 0, ALIGNMENT + size);
    pthread_mutex_lock(&blocks_lock);
    block->next = blocks;
    blocks = block;
    pthread_mutex_unlock(&blocks_lock);
    return (char *)memory + ALIGNMENT;
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (length < 0) {
        fail_test("out of memory");
    }
    char *kept = memcpy(scratch_memory((size_t)length + 1), text, (size_t)length);
    free(text);
    return kept;
}

static void remove_root(void)
{
    if (getenv("TEST_KEEP")) {
        fprintf(stderr, "kept %s\n", root);
    } else if (getpid() == root_owner) {
        remove_tree(root);
    }
}

static const char *make_unique_directory(char *pattern)
{
    char resolved[PATH_MAX];
    /* Others may enter, because some tests give up being root. */
    if (!mkdtemp(pattern) || chmod(pattern, 0755) != 0 || !realpath(pattern, resolved)) {
        fail_test("cannot create %s", pattern);
    }
    return format("%s", resolved);
}

const char *scratch_directory(void)
{
    if (!root) {
        const char *parent = getenv("TMPDIR");
        umask(022);
        root = format("%s/tilecache-test-XXXXXX", parent && *parent ? parent : "/tmp");
        make_unique_directory(root);
        root_owner = getpid();
        atexit(remove_root);
    }
    return make_unique_directory(format("%s/XXXXXX", root));
}

const char *scratch_path(const char *name)
{
    return format("%s/%s", scratch_directory(), name);
}

const char *build_path(const char *relative)
{
    /* Test programs are built somewhere under $(BUILD)/test. */
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path)) {
        fail_test("cannot find the test program");
    }
    for (const char *name = ""; strcmp(name, "test") != 0;) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        name = slash + 1;
    }
    return format("%s/%s", path, relative);
}
