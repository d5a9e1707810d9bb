/* What TileLang's autotuner saves beside the files of the kernel that won. */
#ifndef TC_SOURCES_TILELANG_TUNING_H
#define TC_SOURCES_TILELANG_TUNING_H

#include "sources/producers/folder.h"

/* Adds the config, the outputs and the latency, as far as they are there and can be read. */
tc_status tuning_annotate(const struct folder *folder, tc_entry *entry);

#endif
