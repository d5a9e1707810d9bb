/*
 * Times a program from its start until it prints "done", which leaves out tearing a context down.
 * Usage: start_time CONTENDER PROGRAM [ARGUMENT...]
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/support/samples.h"
#include "support/test.h"

#define WORK "Process start to first result"

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: start_time CONTENDER PROGRAM [ARGUMENT...]\n");
        return 2;
    }
    int ends[2];
    posix_spawn_file_actions_t actions;
    assert_int_equal(pipe(ends), 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    pid_t child;
    char word[sizeof "done"] = "";
    double start = now_ns();
    assert_int_equal(posix_spawnp(&child, argv[2], &actions, NULL, argv + 2, environ), 0);
    close(ends[1]);
    assert_true(read(ends[0], word, sizeof word - 1) >= 0);
    double elapsed = now_ns() - start;
    assert_int_equal(wait_for_child(child), 0);
    assert_string_equal(word, "done");

    posix_spawn_file_actions_destroy(&actions);
    print_method(WORK, "A trivial kernel, compiled earlier; TileLang's cache is read in place");
    print_sample(WORK, argv[1], elapsed / 1e6, "ms");
    return EXIT_SUCCESS;
}
