/*
 * Each thread's memory of its recent lookups, so that a repeated one takes no lock and writes
 * nothing that another thread reads.
 *
 * It is a set-associative table. A query's hash picks a set of four slots, and a new answer evicts
 * one of them. A slot counts only while its serial is the cache's, so nothing has to visit other
 * threads' memos when a name changes or a cache closes.
 *
 * The table starts small, and grows only if evicted queries come back. To see that, it keeps the
 * keys of a sample of them.
 */
#ifndef TC_DISPATCH_MEMO_H
#define TC_DISPATCH_MEMO_H

#include "dispatch/memo_key.h"

enum { MEMO_WAYS = 4, MEMO_SAMPLED_KEYS = 256 };

struct memo_slot {
    uint64_t key;
    uint64_t serial; /* of the cache's names; the pointers are followed only while it is current */
    const char *name;
    tc_entry *entry;   /* NULL for a miss */
    tc_kernel *kernel; /* for a dispatch that hit, unless the entry could not be had */
    void *detail;      /* the message of a failure, or the start of a tc_plan; else NULL */
    uint32_t detail_size;
    uint32_t stored_ms; /* for a failure; it wraps round */
    tc_status status;
    int16_t device;
    int8_t context_device; /* and vendor, as in a struct current_device */
    uint8_t context_vendor;
};

struct memo {
    size_t set_mask; /* one less than the number of sets */
    struct memo_slot (*sets)[MEMO_WAYS];
    size_t detail_bytes;
    unsigned evictions;
    unsigned returns; /* of sampled keys, since it last grew */
    uint64_t sampled_keys[MEMO_SAMPLED_KEYS];
};

extern _Thread_local struct memo *own_memo;

bool memo_context_is_same(const struct memo_slot *slot);

/* Whether a slot that was stored for the same arguments answers the query now. */
static inline bool memo_slot_applies(const struct memo_slot *slot, const struct query *query,
                                     size_t name_length)
{
    return slot->serial == cache_serial(query->cache) &&
           is_same_name(slot->name, query->name, name_length) &&
           (slot->context_device == CONTEXT_NOT_ASKED || memo_context_is_same(slot));
}

struct memo_search {
    uint64_t key;                 /* under which to store the answer */
    const struct memo_slot *slot; /* NULL if none; valid until this thread next stores something */
};

static inline struct memo_search memo_find(const struct query *query, enum memo_question question)
{
    size_t name_length = strlen(query->name);
    uint64_t key = memo_key(query, name_length, question);
    const struct memo *memo = own_memo;
    if (!memo) {
        return (struct memo_search){key, NULL};
    }
    const struct memo_slot *slot = memo->sets[key & memo->set_mask];
    for (const struct memo_slot *end = slot + MEMO_WAYS; slot < end; slot++) {
        if (__builtin_expect(slot->key == key, true) &&
            memo_slot_applies(slot, query, name_length)) {
            return (struct memo_search){key, slot};
        }
    }
    return (struct memo_search){key, NULL};
}

/* Stores a slot that has no detail once more, under that key. */
void memo_copy(struct memo_slot slot, uint64_t key);

/* Forgets a failure to obtain the entry's kernel if it is time to try again, and says so. */
bool memo_expire(const struct memo_slot *slot);

/* What is remembered beside an answer. */
struct memo_outcome {
    tc_status status;
    tc_kernel *kernel;
    const void *detail; /* is copied */
    size_t detail_size;
};

/* Does nothing if memory runs out. */
void memo_store(uint64_t key, const struct answer *answer, struct memo_outcome outcome);

#endif
