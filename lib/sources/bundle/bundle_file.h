/* One file that has stood at a bundle's path: open, with its table read and its signature checked.
 */
#ifndef TC_SOURCES_BUNDLE_BUNDLE_FILE_H
#define TC_SOURCES_BUNDLE_BUNDLE_FILE_H

#include "base/minisign.h"
#include "sources/bundle/table.h"

struct bundle_file {
    int fd;
    struct stat file;
    bool is_signed; /* by a trusted key */
    struct table table;
    struct bundle_file *older;
};

/* With any trusted keys, one of them must have signed it. */
tc_status bundle_file_open(const char *path, const struct keyring *trusted,
                           struct bundle_file **bundle_file);

/* Closes the older ones too. Accepts NULL. */
void bundle_file_close(struct bundle_file *bundle_file);

bool bundle_file_equal(const struct bundle_file *a, const struct bundle_file *b);

#endif
