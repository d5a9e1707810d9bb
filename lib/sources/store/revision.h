/* One change to a name: a numbered file in its directory, claimed once and never altered. */
#ifndef TC_SOURCES_STORE_REVISION_H
#define TC_SOURCES_STORE_REVISION_H

#include "base/os.h"
#include "sources/variant_list.h"

enum { NOTHING_TO_UNDO = -1 };

struct revision {
    const char *name;
    tc_revision_info info;
    int64_t from; /* the revision that the edits apply to; 0 is the empty name */
    int64_t undo; /* where a rollback goes, or NOTHING_TO_UNDO */
    struct variant_edit *edits;
    size_t edit_count;
    struct hash default_id;
    struct hash fingerprint; /* of the variant list that results */
    bool names_previous;     /* release 0.1 did not */
    struct hash previous;    /* the checksum of the revision before; zero if that was damaged */
    struct hash checksum;    /* of all the above, as written */
};

tc_status revision_path(const char *directory, int64_t number, char path[PATH_MAX]);

/* When the file was written, by the file system's clock. */
tc_status revision_written_ns(const char *directory, int64_t number, int64_t *written_ns);

/* A missing or altered revision is TC_ERROR_CORRUPT. */
tc_status revision_read(const char *directory, int64_t number, struct arena *arena,
                        struct revision *revision);

/* Reads no more than the checksum that the file claims; it is all zero if there is none. */
tc_status revision_peek(const char *directory, int64_t number, bool *exists, struct hash *checksum);

/* The numbers that a directory has files for, ascending. After damage they may be far apart. */
struct revision_numbers {
    int64_t *items;
    size_t count;
};

tc_status revision_list(const char *directory, struct arena *arena,
                        struct revision_numbers *numbers);

/* The highest number in the directory, or 0. */
tc_status revision_find_latest(const char *directory, int64_t *number);

/* Sets the checksum and commits, unless another writer has the number, which sets `taken`. */
tc_status revision_claim(const char *root, const char *directory, struct revision *revision,
                         bool *taken);

#endif
