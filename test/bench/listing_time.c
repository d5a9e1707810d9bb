/*
 * Times listings and lookups in TileLang caches of growing size, made of replicas of a real entry.
 * Usage: listing_time CACHE NAME
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "bench/support/samples.h"
#include "support/test.h"

enum { RUNS = 5 };

struct replicas {
    const char *name;
    const char *original; /* on the file system of the cache, for the sake of hard links */
    const char *cache;
    const char *kernels;
    int count;
};

static const char *digest_of(const char *path)
{
    size_t size = 0;
    char *digest = scratch_memory(SHA256_TEXT_SIZE);
    const char *bytes = read_file(path, &size);
    sha256_format(bytes, size, digest);
    return digest;
}

/* Copies with one name would be merged. The new name is as long as the old, so sizes stay. */
static void rename_replica(const struct replicas *replicas, const char *directory)
{
    const char *source = format("%s/device_kernel.cu", directory);
    const char *old_digest = digest_of(source);
    replace_in_file(source, format("%s_kernel(", replicas->name),
                    format("k%0*d_kernel(", (int)strlen(replicas->name) - 1, replicas->count));
    replace_in_file(format("%s/manifest.json", directory), old_digest, digest_of(source));
}

static void add_replica(struct replicas *replicas)
{
    const char *directory = format("%s/%064d", replicas->kernels, replicas->count);
    make_directories(directory);
    for (const char **file = find_files(format("%s/*", replicas->original)); *file; file++) {
        assert_int_equal(link(*file, format("%s/%s", directory, basename(*file))), 0);
    }
    rename_replica(replicas, directory);
    replicas->count++;
}

static tc_status count_entry(const tc_entry *entry, void *count)
{
    (void)entry;
    ++*(int *)count;
    return TC_OK;
}

/* The least time that it takes to open the cache, list a name or everything, and close it. */
static double time_listing(const char *path, const char *name, int expected)
{
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        int count = 0;
        double start = now_ns();
        tc_cache *cache = open_cache(path);
        assert_ok(tc_list(cache, name, count_entry, &count));
        tc_close_cache(cache);
        double elapsed = (now_ns() - start) / 1e6;
        assert_int_equal(count, expected);
        best = run == 0 || elapsed < best ? elapsed : best;
    }
    return best;
}

static void print_times(const struct replicas *replicas)
{
    const char *first_name = format("k%0*d", (int)strlen(replicas->name) - 1, 0);
    double all = time_listing(replicas->cache, NULL, replicas->count);
    printf("%7d  %10.1f  %12.0f  %11.1f  %10.0f\n", replicas->count, all,
           all * 1e3 / replicas->count, time_listing(replicas->cache, first_name, 1),
           time_listing(replicas->cache, format("@%064d", 0), 1) * 1e3);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s CACHE NAME\n", argv[0]);
        return EXIT_FAILURE;
    }
    struct replicas replicas = {argv[2], scratch_path("entry"), scratch_directory(), NULL, 0};
    replicas.kernels = format("%s/release/machine/kernels", replicas.cache);
    tc_cache *cache = open_cache(argv[1]);
    const tc_entry_info *info = tc_entry_describe(only_entry(cache, replicas.name));
    printf("%s, whose %s has %llu bytes; best of %d, with the files in memory\n", info->name,
           basename(info->binary_path), (unsigned long long)info->binary_size, RUNS);
    int directory_length = (int)(basename(info->binary_path) - info->binary_path);
    copy_tree(format("%.*s", directory_length, info->binary_path), replicas.original);
    tc_close_cache(cache);

    printf("entries  listing ms  per entry us  by name, ms  by key, us\n");
    for (int size = 100; size <= 10000; size *= 10) {
        while (replicas.count < size) {
            add_replica(&replicas);
        }
        print_times(&replicas);
    }
    return EXIT_SUCCESS;
}
