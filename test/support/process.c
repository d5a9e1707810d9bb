#include "support/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/assertions.h"
#include "support/scratch.h"

enum { NOBODY = 65534 };

static const char *take_output(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    assert_true(size >= 0);
    char *text = scratch_memory((size_t)size + 1);
    assert_int_equal(pread(fd, text, (size_t)size, 0), size);
    close(fd);
    return text;
}

struct outcome run_program(const char *const argv[])
{
    int out = memfd_create("stdout", MFD_CLOEXEC);
    int err = memfd_create("stderr", MFD_CLOEXEC);
    assert_true(out >= 0 && err >= 0);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    int error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        fail_test("cannot run %s: %s", argv[0], strerror(error));
    }
    int status = wait_for_child(child);
    return (struct outcome){status, take_output(out), take_output(err)};
}

struct outcome run_shell(const char *command)
{
    return run_program((const char *[]){"sh", "-c", command, NULL});
}

const char *shell_output(const char *command)
{
    struct outcome outcome = run_shell(command);
    if (outcome.status != 0) {
        fail_test("status %d from: %s\n%s%s", outcome.status, command, outcome.err, outcome.out);
    }
    return outcome.out;
}

pid_t start_child(void (*body)(void *context), void *context)
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* Otherwise cmocka would go on to the next test in both processes. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body(context);
        fflush(NULL);
        _exit(0);
    }
    return child;
}

int wait_for_child(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0) {
        assert_int_equal(errno, EINTR);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

void run_in_child(void (*body)(void *context), void *context)
{
    assert_int_equal(wait_for_child(start_child(body, context)), 0);
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

void drop_privileges(void)
{
    if (geteuid() == 0) {
        assert_int_equal(setgid(NOBODY), 0);
        assert_int_equal(setuid(NOBODY), 0);
        /* As after an exec: changing users has made /proc/self unreadable. */
        assert_int_equal(prctl(PR_SET_DUMPABLE, 1), 0);
    }
}

size_t count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    size_t count = 0;
    for (int byte; (byte = getc(maps)) != EOF;) {
        count += byte == '\n';
    }
    fclose(maps);
    return count;
}

size_t count_descriptors(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    assert_non_null(descriptors);
    size_t count = 0;
    while (readdir(descriptors)) {
        count++;
    }
    closedir(descriptors);
    return count;
}
