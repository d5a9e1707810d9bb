/* TileLang's execution backends. Each leaves its own kind of binary and host source. */
#ifndef TC_SOURCES_TILELANG_BACKEND_H
#define TC_SOURCES_TILELANG_BACKEND_H

#include "sources/tilelang/params.h"

#define COMPACT_STRIDES_ASSUMED "compact strides; TileLang records neither strides nor roles"

/* An entry's files, read and verified. */
struct tilelang_files {
    struct bytes binary;
    struct bytes device_source; /* empty if the entry has been trimmed */
    struct bytes host_source;
    struct kernel_params params;
    struct arena *arena;
    bool is_read_as_formerly; /* as the folder says */
};

/* Each gives the entry its signature, and all that the ABI says of it. */
tc_status describe_cython_entry(struct tilelang_files *files, tc_entry *entry);
tc_status describe_tvm_ffi_entry(struct tilelang_files *files, tc_entry *entry);
tc_status describe_nvrtc_entry(struct tilelang_files *files, tc_entry *entry);

/* These entries are only listed. Each gets a refusal, and what its files say of the rest. */
tc_status refuse_nvrtc_entry(struct tilelang_files *files, const char *reason, tc_entry *entry);
tc_status describe_cutedsl_entry(struct tilelang_files *files, tc_entry *entry);

#endif
