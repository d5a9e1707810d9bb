/* A name's index, beside sound revisions. */
#include <unistd.h>

#include "robustness/fuzz/support/store.h"
#include "robustness/fuzz/support/target.h"
#include "sources/store/index.h"

/* As docs/format.md gives them. */
enum { CHECKSUM_OFFSET = 8, CHECKED_OFFSET = 24 };

static const char *listing_of_cache(int refusals)
{
    tc_cache *cache = open_for_hopper(disk_root(), NULL, 0);
    const char *listing = check_cache(cache, refusals);
    accepted(tc_verify(cache, NULL, NULL), refusals);
    tc_close_cache(cache);
    return listing;
}

static bool is_readable(const char *directory)
{
    struct state state;
    assert_ok(index_read(directory, &state));
    variant_list_free(&state.variants);
    return state.number > 0;
}

bool fuzz_target(const struct bytes *input)
{
    static char *directory;
    static char *truth;
    if (!directory) {
        directory = strdup(store_create_indexed());
        truth = strdup(listing_of_cache(0));
        assert_int_equal(unlink(path_in(directory, "index")), 0);
    }

    /* An index that is merely damaged changes no answer. */
    if (input->size < CHECKED_OFFSET || one_in(8)) {
        disk_write(directory, "index", input);
        assert_string_equal(listing_of_cache(0), truth);
        return is_readable(directory);
    }
    /* One with a sound checksum is believed, so it can lose entries, but must do no worse. */
    struct hash checksum = hash_of(input->data + CHECKED_OFFSET, input->size - CHECKED_OFFSET);
    memcpy(input->data + CHECKSUM_OFFSET, &checksum, sizeof checksum);
    disk_write(directory, "index", input);
    listing_of_cache(BAD_FILE);
    return is_readable(directory);
}
