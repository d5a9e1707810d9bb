/*
 * What the size of a cache does to a first lookup and to publishing.
 *
 *     size_time                        fills the caches, and has fresh processes take turns
 *     size_time PATH CONTENDER ROUND   is one of those
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/support/filling.h"
#include "bench/support/footprint.h"
#include "bench/support/samples.h"
#include "support/test.h"

enum { ROUNDS = 51, COLUMNS = 5 };

#define LOOKUP "Open and first lookup"
#define PUBLISH "Publishing one more entry"

static struct sample_cache {
    const char *title;
    int name_count;
    int entries_per_name;
    const char *path;
} caches[] = {
    {"100 entries, 10 a name", 10, 10, NULL},
    {"100,000 entries, 10 a name", 10000, 10, NULL},
    {"10,000 entries under one name", 1, 10000, NULL},
};

/* No two entries are alike, so that none shares a record. */
static void fill(struct sample_cache *cache)
{
    cache->path = scratch_path("cache");
    for (int i = 0; i < cache->name_count; i++) {
        int count = cache->entries_per_name;
        publish_variants(cache->path, format("name_%d", i), 1 + i * count, count);
    }
}

static void look_up(const char *path, int name_index, int entries_per_name, const char *contender)
{
    const char *name = format("name_%d", name_index);
    const int64_t shape[] = {8, (int64_t)name_index * entries_per_name + COLUMNS};
    tc_tensor tensor = tc_host_tensor(NULL, TC_F32, 2, shape);
    tc_arg args[] = {tc_arg_tensor(&tensor), tc_arg_tensor(&tensor), tc_arg_none()};
    const tc_entry *entry;

    double memory = footprint_kib(0);
    double start = now_ns();
    tc_cache *cache = open_cache(path);
    assert_ok(tc_lookup(cache, name, args, 3, &entry));
    double elapsed = now_ns() - start;
    memory = footprint_kib(0) - memory;
    tc_close_cache(cache);

    print_method(LOOKUP, "A fresh process; files in memory");
    print_sample(LOOKUP, contender, elapsed / 1e3, "us");
    print_sample("  memory", contender, memory, "KiB");
}

static void time_publishing(const struct sample_cache *cache, int round)
{
    enum { UNUSED_COLUMNS = 1000000 };
    const char *name = format("name_%d", round % 10 % cache->name_count);
    double start = now_ns();
    publish_variants(cache->path, name, UNUSED_COLUMNS + round, 1);
    print_sample(PUBLISH, cache->title, (now_ns() - start) / 1e3, "us");
}

static void flush_file_system(const char *path)
{
    int fd = open(path, O_RDONLY);
    assert_true(fd >= 0 && syncfs(fd) == 0);
    close(fd);
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        const struct sample_cache *cache = &caches[strtoul(argv[2], NULL, 10) % COUNT_OF(caches)];
        int name_index = (int)strtol(argv[3], NULL, 10) * 197 % cache->name_count;
        look_up(argv[1], name_index, cache->entries_per_name, cache->title);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        fill(&caches[i]);
    }
    flush_file_system(caches[0].path);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < COUNT_OF(caches); i++) {
            run_again((const char *[]){argv[0], caches[i].path, format("%zu", i),
                                       format("%d", round), NULL});
        }
    }
    syncs_are_real = true;
    print_method(PUBLISH, "A new signature for a stored binary, with every fsync, under $TMPDIR");
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < COUNT_OF(caches); i++) {
            time_publishing(&caches[i], round);
        }
    }
    return EXIT_SUCCESS;
}
