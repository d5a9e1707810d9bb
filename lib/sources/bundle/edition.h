/* One file that has stood at a bundle's path: open, with its table read and its signature checked.
 */
#ifndef TC_SOURCES_BUNDLE_EDITION_H
#define TC_SOURCES_BUNDLE_EDITION_H

#include "base/minisign.h"
#include "sources/bundle/table.h"

struct edition {
    int fd;
    struct stat file;
    bool is_signed; /* by a trusted key */
    struct table table;
    struct edition *older;
};

/* With any trusted keys, one of them must have signed it. */
tc_status edition_open(const char *path, const struct keyring *trusted, struct edition **edition);

/* Closes the older ones too. Accepts NULL. */
void edition_close(struct edition *edition);

bool edition_equal(const struct edition *a, const struct edition *b);

#endif
