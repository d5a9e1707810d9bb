/*
 * The variants that one name had in one layer, at the time when it was read.
 *
 * A set never gains or loses a variant once threads share it. It starts with only the list of their
 * ids, and reads each entry when that is first needed, so a lookup among thousands of variants
 * reads few records. It owns those entries until a caller is given one or a kernel is loaded from
 * it; then the name's retained entries take it over.
 */
#ifndef TC_SOURCES_VARIANT_SET_H
#define TC_SOURCES_VARIANT_SET_H

#include "sources/retained_entries.h"
#include "sources/variant_list.h"

struct source;

struct variant_set {
    struct arena arena;
    const char *name;
    struct source *source; /* held */
    struct variant_list variants;
    _Atomic(tc_entry *) *entries; /* one per variant, NULL until it is read */
    bool is_filed;                /* a person chose the name, so the entries are variants */
    const char *unreadable;       /* why another entry of this name could not be read, or NULL */
    int64_t revision;             /* of the name; 0 if the source has none */
    struct retained_entries *retained; /* once a cache serves the variant set */
    atomic_size_t holder_count;        /* at first 1 */
};

/* Takes the variant list over, whatever the result. */
tc_status variant_set_new(struct source *source, const char *name, struct variant_list *variants,
                          struct variant_set **set);

/* Frees its entries too, but for those that are retained. Accepts NULL. */
void variant_set_free(struct variant_set *set);

/* For a variant set that threads share: the last to release it frees it. Both accept NULL. */
struct variant_set *variant_set_hold(struct variant_set *set);
void variant_set_release(struct variant_set *set);

/* Whether the two would give the same answers. Either may be NULL. */
bool variant_set_equal(const struct variant_set *a, const struct variant_set *b);

/* Tells an entry of the set where it came from. */
void variant_set_adopt(const struct variant_set *set, tc_entry *entry);

/* Reads the variant's entry unless that has been done. Thread-safe. */
tc_status variant_set_entry(struct variant_set *set, size_t index, tc_entry **entry);

/* Drops the variants whose id and key do not start with `prefix`. Not thread-safe. */
tc_status variant_set_narrow(struct variant_set *set, const char *prefix);

/* Whether `prefix` starts the entry's id or its producer's key. */
bool entry_answers_to(const tc_entry *entry, const char *prefix);

/* A producer's name does not show that its entries compute the same. */
static inline bool variant_set_is_ambiguous(const struct variant_set *set)
{
    return !set->is_filed && (set->variants.count > 1 || set->unreadable);
}

#endif
