/* The start of a bundle: its header and its table of contents, as docs/format.md gives them. */
#ifndef TC_SOURCES_BUNDLE_TABLE_H
#define TC_SOURCES_BUNDLE_TABLE_H

#include "base/os.h"
#include "sources/variant_list.h"

#define BUNDLE_MAGIC "\x89TCBNDL\n"
#define SIGNATURE_SUFFIX ".minisig"

enum { BUNDLE_MAGIC_SIZE = 8, BUNDLE_VERSION = 1 };
enum { MAX_BUNDLE_ENTRIES = 500000, MAX_TABLE_SIZE = 256 << 20 };
enum { TABLE_COMMENT_SIZE = 96 };

/* These and `struct variant_ref` are stored as they are. */
struct bundle_header {
    char magic[BUNDLE_MAGIC_SIZE];
    uint64_t version;
    uint64_t file_size;
    uint32_t object_count;
    uint32_t variant_count;
    uint32_t name_count;
    uint32_t text_size;
};

struct object_row {
    struct hash hash;
    uint64_t offset;
    uint64_t size;
    struct digest digest;
};

struct name_row {
    uint32_t text_offset;
    uint32_t first_variant;
    uint32_t variant_count;
    struct hash default_id;
};

/* Its parts lie one after another, in memory as in the file. */
struct table {
    struct bundle_header *header;
    struct object_row *objects; /* sorted by hash */
    struct variant_ref *refs;   /* those of each name together, sorted by id */
    struct name_row *names;     /* sorted by text */
    char *text;
    struct digest *digest; /* of all the above */
};

/* From the start of the file to the end of the digest. */
uint64_t table_size(const struct bundle_header *header);

/* `start` holds a header, and has room for the table that it describes. */
struct table table_at(void *start);

struct digest table_work_out_digest(const struct table *table);

/* The trusted comment that a signature of this bundle must have. */
void table_comment(const struct table *table, char comment[TABLE_COMMENT_SIZE]);

/* Whether the file starts as a bundle does. */
tc_status bundle_recognise(const char *path, bool *is_bundle);

/* Reads the table, and checks it against its digest and the file's size. Free `table->header`. */
tc_status table_read(int fd, const char *path, uint64_t file_size, struct table *table);

/* NULL if there is none. */
const struct name_row *table_find_name(const struct table *table, const char *name);
const struct object_row *table_find_object(const struct table *table, const struct hash *hash);

#endif
