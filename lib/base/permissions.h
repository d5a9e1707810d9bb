/* Refuses, with TC_ERROR_UNTRUSTED, what anyone on the machine could have written. */
#ifndef TC_BASE_PERMISSIONS_H
#define TC_BASE_PERMISSIONS_H

#include "base/os.h"

/* For a file or directory itself. */
tc_status permissions_check_mode(const char *path, const struct stat *info);

/*
 * For the directories above it, in which anyone could have put another in its place. `checked` is
 * "/", or one of those directories whose own place has been checked already.
 */
tc_status permissions_check_place(const char *path, const char *checked);

/* Both, for a path that may be missing. */
tc_status permissions_check_if_there(const char *path, const char *checked);

#endif
