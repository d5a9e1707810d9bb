/* An installed copy of what make has built. */
#ifndef TEST_SUPPORT_INSTALLATION_H
#define TEST_SUPPORT_INSTALLATION_H

/* Runs make with these goals and variables, but builds nothing. */
void run_make(const char *arguments);

/*
 * Installs to a new prefix, and returns it. From then on, commands find that copy, and their `cc`
 * is $CC with $SANITIZE_FLAGS.
 */
const char *use_installed_copy(void);

/* Skips the test unless `program` is in $PATH. */
void require_program(const char *program);

#endif
