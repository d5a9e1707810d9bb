/*
 * With cache_results, Triton's autotuner leaves NAME.autotune.json in a folder of its own. It has
 * the constants and the time of each config, but does not say which entry each config became.
 */
#ifndef TC_SOURCES_TRITON_AUTOTUNE_H
#define TC_SOURCES_TRITON_AUTOTUNE_H

#include "sources/producers/folder.h"

#define AUTOTUNE_SUFFIX ".autotune.json"

/* The producer's `read_note` and `take_notes`. */
tc_status autotune_read(const struct folder *folder, const char **name, json_t **note);
tc_status autotune_take(const json_t *notes, tc_entry *entry);

#endif
