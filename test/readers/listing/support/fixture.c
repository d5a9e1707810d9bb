#include "readers/listing/support/fixture.h"

#include <libgen.h>
#include <string.h>

#include "support/cubin.h"
#include "support/tilelang_entry.h"

const char *const layouts[] = {
    "tilelang-0.1.4-cython",       "tilelang-0.1.5-cython",
    "tilelang-0.1.6.post2-cython", "tilelang-0.1.7.post3-cython",
    "tilelang-0.1.9-cython",       "tilelang-0.1.13-cython",
    "tilelang-0.1.16-cython",      NULL,
};

/* With no device code, so the entries of CUDA kernels pass for host kernels here. */
static const char *plain_library(void)
{
    static const char *library;
    library = library ? library : compile_kernel(STAND_IN_CALL);
    return library;
}

void renew_manifest(const char *directory)
{
    const char *manifest = format("%s/manifest.json", directory);
    if (!file_exists(manifest)) {
        return;
    }
    write_text(manifest, "{\"version\": 1, \"files\": {}}");
    for (const char **path = find_files(format("%s/*", directory)); *path; path++) {
        if (strcmp(*path, manifest) != 0) {
            record_in_manifest(*path);
        }
    }
}

/* The source is appended, so that two libraries are the same only if their code is. */
static void add_binary(const char *directory, const char *file, const char *stand_in,
                       const char *source)
{
    size_t size = 0;
    const char *code = read_file(stand_in, &size);
    char *bytes = scratch_memory(size + strlen(source) + 1);
    memcpy(bytes, code, size);
    memcpy(bytes + size, source, strlen(source) + 1);
    write_file(format("%s/%s", directory, file), bytes, size + strlen(source));
}

static void complete_entry(const char *directory)
{
    const char *source = read_file(find_file(format("%s/[hw]*_kernel.*", directory)), NULL);
    if (file_exists(format("%s/launcher.cpp", directory))) {
        add_binary(directory, "launcher_lib.so", plain_library(), source);
    } else if (file_exists(format("%s/kernel.py", directory))) {
        add_binary(directory, "kernel.cubin",
                   stand_in_cubin("sm_90a", "by_nvrtc_kernel(8, 8, 4, 4)"), source);
    } else {
        add_binary(directory, "kernel_lib.so", plain_library(), source);
    }
    renew_manifest(directory);
}

static const char *copy_entries(const char *name, bool keeps_all)
{
    const char *copy = scratch_path("cache");
    copy_tree(format("test/fixtures/%s/cache", name), copy);
    for (const char **entry = find_tilelang_entries(copy); *entry; entry++) {
        const char *directory = *entry;
        const char *source = read_file(find_files(format("%s/*kernel.*", directory))[0], NULL);
        if (keeps_all || strstr(source, "saxpy_kernel") || strstr(source, "affine_kernel")) {
            complete_entry(directory);
        } else {
            remove_tree(directory);
        }
    }
    return copy;
}

const char *copy_fixture(const char *name)
{
    return copy_entries(name, true);
}

const char *copy_two_entries(const char *name)
{
    return copy_entries(name, false);
}

const char *directory_of(const tc_entry *entry)
{
    return dirname(format("%s", tc_entry_describe(entry)->binary_path));
}

const char *directory_named(const char *cache, const char *name)
{
    tc_cache *opened = open_cache(cache);
    const char *directory = directory_of(only_entry(opened, name));
    tc_close_cache(opened);
    return directory;
}

const char *copy_entry(const char *directory, char digit)
{
    char *copy = format("%s", directory);
    char *key = strrchr(copy, '/') + 1;
    memset(key, digit, strlen(key));
    copy_tree(directory, copy);
    return copy;
}
