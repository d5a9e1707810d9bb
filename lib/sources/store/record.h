/* An entry as a JSON object among the objects. */
#ifndef TC_SOURCES_STORE_RECORD_H
#define TC_SOURCES_STORE_RECORD_H

#include "base/os.h"
#include "sources/store/pins.h"
#include "sources/variant_list.h"

enum { MAX_RECORD_SIZE = 16 << 20 };

/* The entry comes back sealed, and without a name. */
tc_status record_read(const char *root, const struct variant_ref *ref, tc_entry **entry);

/* The same for a record that has been read and checked already. */
tc_status record_parse(const char *root, const struct variant_ref *ref, const struct bytes *file,
                       tc_entry **entry);

/* A record that would be past a reader's limits is TC_ERROR_ARGUMENT. */
tc_status record_print(const tc_entry *entry, struct arena *arena, const char **text);

/* The entry's binary and source must be stored already. Fills in the whole variant. */
tc_status record_write(const char *root, struct pins *pins, const tc_entry *entry,
                       struct variant_ref *ref);

struct references {
    struct hash binary;
    struct hash source; /* all zero if there is none */
    int64_t created;
};

/* Reads no more of a record than this, so it serves for entries that we do not support. */
tc_status record_read_references(const char *root, const struct hash *record,
                                 struct references *references);

#endif
