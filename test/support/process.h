/* Running commands, and parts of a test, in other processes. */
#ifndef TEST_SUPPORT_PROCESS_H
#define TEST_SUPPORT_PROCESS_H

#include <sys/types.h>

/* As in the shell, a process that dies of signal N has status 128 + N. */
enum { STATUS_SIGNALLED = 128 };

struct outcome {
    int status;
    const char *out; /* scratch memory */
    const char *err;
};

/* `argv` ends with NULL, and its first item is searched for in $PATH. Standard input is empty. */
struct outcome run_program(const char *const argv[]);
struct outcome run_shell(const char *command);

/* The standard output of a command that must succeed. */
const char *shell_output(const char *command);

/* Runs `body` in a forked child, which exits with 0 unless an assertion fails. */
pid_t start_child(void (*body)(void *context), void *context);
int wait_for_child(pid_t child);

/* Both steps, for a child that must succeed. */
void run_in_child(void (*body)(void *context), void *context);

/* Zeroed memory that children forked later share with this process. It is never freed. */
void *shared_memory(size_t size);

/* Of this process. */
size_t count_mappings(void);
size_t count_descriptors(void);

/* For a child: root, whom permissions do not bind, becomes "nobody". Others stay as they are. */
void drop_privileges(void);

#endif
