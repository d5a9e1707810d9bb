/* Finds the entries in a producer's cache, however deep its release puts them. */
#ifndef TC_SOURCES_PRODUCERS_WALK_H
#define TC_SOURCES_PRODUCERS_WALK_H

#include "base/log.h"
#include "sources/producers/producer.h"

struct walk {
    const char *key_prefix; /* visit only entries whose key starts so; or NULL */
    const struct logger *logger;

    /* Failure of either ends the walk. */
    tc_status (*visit)(const struct producer *producer, const struct folder *folder, void *context);

    /* The folder cannot be listed, as the last error says. */
    tc_status (*stumble)(const struct folder *folder, void *context);
    void *context;
};

/* A whole key is found without listing any directory of entries. */
tc_status walk_tree(const char *root, const struct walk *walk);

#endif
