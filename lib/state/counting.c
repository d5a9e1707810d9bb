#include "state/counting.h"

#include "base/sized.h"

static void add_one(const struct counters *counters, enum counter_kind kind)
{
    atomic_fetch_add_explicit(&((struct counters *)counters)->counts[kind], 1,
                              memory_order_relaxed);
}

void count_for_entry(const tc_entry *entry, enum counter_kind kind)
{
    if (is_counting(entry->cache)) {
        add_one(&entry->original->counters, kind);
        add_one(&entry->cache->counters, kind);
    }
}

void count_miss(tc_cache *cache, const struct known_name *name)
{
    if (!is_counting(cache)) {
        return;
    }
    if (name) {
        add_one(&name->counters, COUNTER_MISSES);
    }
    add_one(&cache->counters, COUNTER_MISSES);
}

static void add_counters(tc_counters *sum, const struct counters *counters)
{
    _Atomic(uint64_t) *counts = ((struct counters *)counters)->counts;
    sum->hits += atomic_load(&counts[COUNTER_HITS]);
    sum->misses += atomic_load(&counts[COUNTER_MISSES]);
    sum->loads += atomic_load(&counts[COUNTER_LOADS]);
    sum->launches += atomic_load(&counts[COUNTER_LAUNCHES]);
}

static void add_name(tc_counters *sum, const struct known_name *name)
{
    add_counters(sum, &name->counters);
    for (const tc_entry *entry = name->retained.newest; entry; entry = entry->next_retained) {
        add_counters(sum, &entry->counters);
    }
}

static tc_status hand_out(const tc_cache *cache, const tc_counters *sum, tc_counters *counters)
{
    if (!is_counting(cache)) {
        return fail(TC_ERROR_ARGUMENT, "the cache has no counters; open it with TC_OPEN_COUNT");
    }
    return sized_fill(counters, sum, sizeof *sum, "tc_counters");
}

tc_status tc_cache_counters(tc_cache *cache, const char *name, tc_counters *counters)
{
    if (!cache || !counters) {
        return fail(TC_ERROR_ARGUMENT, "tc_cache_counters: the cache or the counters is NULL");
    }
    tc_counters sum = TC_COUNTERS_INIT;
    const struct known_name *known = name ? name_table_find(&cache->names, name) : NULL;
    if (known) {
        add_name(&sum, known);
    } else if (!name) {
        add_counters(&sum, &cache->counters);
    }
    return hand_out(cache, &sum, counters);
}

tc_status tc_entry_counters(const tc_entry *entry, tc_counters *counters)
{
    if (!entry || !counters) {
        return fail(TC_ERROR_ARGUMENT, "tc_entry_counters: the entry or the counters is NULL");
    }
    tc_counters sum = TC_COUNTERS_INIT;
    add_counters(&sum, &entry->original->counters);
    return hand_out(entry->cache, &sum, counters);
}
