/* From the path that a caller gives, or leaves out, to the absolute paths of the layers. */
#ifndef TC_BASE_PATHS_H
#define TC_BASE_PATHS_H

#include "base/os.h"

struct layer_paths {
    const char **items; /* with their links not followed, since a refresh follows them anew */
    size_t count;
    const char *joined; /* for messages */
};

/* Every layer must exist, but for the cache in the user's home. */
tc_status paths_for_reading(const char *path, struct arena *arena, struct layer_paths *paths);

/* The first layer, which need not exist. Any others must. */
tc_status path_for_writing(const char *path, char root[PATH_MAX]);

#endif
