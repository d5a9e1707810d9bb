/* Making, reading and damaging files. Each fails the test on error; results are scratch memory. */
#ifndef TEST_SUPPORT_FILES_H
#define TEST_SUPPORT_FILES_H

#include <stdbool.h>
#include <stddef.h>

bool file_exists(const char *path);
size_t file_size(const char *path);

/* Adds a terminator. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* These create missing directories, and put a new file in place of any old one, read-only or not.
 */
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);
void copy_file(const char *from, const char *to);
void make_directories(const char *path);

/* These replace the file too, so code that was loaded from it stays intact. */
void truncate_file(const char *path, size_t size);
void flip_byte(const char *path, size_t offset);
void replace_in_file(const char *path, const char *old_text, const char *new_text);

/* `to` must not exist yet. */
void copy_tree(const char *from, const char *to);
void remove_tree(const char *path);

/* The paths that match a shell pattern, sorted, with NULL after the last. */
const char **find_files(const char *pattern);

/* The one path that matches. */
const char *find_file(const char *pattern);

/* The name, size and time of everything in a tree. It changes if anything there is written. */
const char *snapshot_tree(const char *path);

#endif
