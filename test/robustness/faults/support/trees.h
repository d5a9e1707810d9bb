/* Copying and removing small trees thousands of times, without starting a process. */
#ifndef TEST_FAULTS_SUPPORT_TREES_H
#define TEST_FAULTS_SUPPORT_TREES_H

/* Makes `to` a copy of `from`, whatever it held. Its files are hard links. */
void mirror_tree(const char *from, const char *to);

/* Leaves a directory empty. */
void clear_directory(const char *path);

/* The names in a directory, sorted, with NULL after the last. Those with a dot are among them. */
const char **names_in(const char *path);

#endif
