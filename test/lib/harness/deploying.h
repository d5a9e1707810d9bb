/* What operators do to a cache's files. */
#ifndef TEST_LIB_DEPLOYING_H
#define TEST_LIB_DEPLOYING_H

/* In one step, as a deployment does. */
void point_link(const char *link, const char *target);

/* Returns where it now is. */
const char *move_away(const char *path);
void move_back(const char *moved, const char *path);

/* Merges one directory into another, as cp, rsync and Docker's COPY do. */
void copy_over(const char *from, const char *to);

/* Returns the path of a signed bundle, which is alone in its directory with its signature. */
const char *pack_cache(const char *path);

const char *directory_of_name(const char *path, const char *name);

#endif
