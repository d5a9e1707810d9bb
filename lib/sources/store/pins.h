/* A writer's notice to collectors that it is about to refer to some objects. */
#ifndef TC_SOURCES_STORE_PINS_H
#define TC_SOURCES_STORE_PINS_H

#include "base/hash.h"
#include "base/os.h"

#define PINS_DIRECTORY ".pins"

/* It starts zeroed. */
struct pins {
    struct arena arena;
    const char **paths;
    size_t count;
};

/* Pin first, and only then look whether the objects are there. */
tc_status pins_add(struct pins *pins, const char *root, const struct hash *hashes, size_t count);

/* Not before the revision is committed, or given up. Keeps the last error. */
void pins_release(struct pins *pins);

/* Every writer's pins. */
tc_status pins_visit(const char *root, void (*visit)(const struct hash *hash, void *context),
                     void *context);

#endif
