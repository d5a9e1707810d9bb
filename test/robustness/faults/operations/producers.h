/* Single entries of the fixtures, with stand-ins for their binaries. */
#ifndef TEST_FAULTS_OPERATIONS_PRODUCERS_H
#define TEST_FAULTS_OPERATIONS_PRODUCERS_H

/* Each puts one into the cache at `path`, and returns the entry's directory. */
const char *add_tuned_tilelang_entry(const char *path);
const char *add_triton_entry(const char *path);

#endif
