#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/tilelang_entry.h"

struct view {
    tc_cache *cache;
    struct view *next;
};

static struct view *views;

static void close_views(void)
{
    for (const struct view *open = views; open; open = open->next) {
        tc_close_cache(open->cache);
    }
}

const char *new_cache(void)
{
    return scratch_path("cache");
}

tc_cache *view_with(const char *path, uint32_t flags, const char *target, const char *gpu_model)
{
    tc_options options = TC_OPTIONS_INIT;
    options.flags = flags;
    options.target = target;
    options.gpu_model = gpu_model;
    struct view *opened = scratch_memory(sizeof *opened);
    assert_ok(tc_open_cache(path, &options, &opened->cache));
    if (!views) {
        atexit(close_views);
    }
    opened->next = views;
    views = opened;
    return opened->cache;
}

tc_cache *view(const char *path)
{
    return view_with(path, 0, NULL, NULL);
}

const char *add_gpu_probe(const char *path, const char *name, int tag, const char *signature,
                          const char *target)
{
    tc_kernel_file file = {.path = probe_library(tag), .signature = signature, .target = target};
    return publish_file(path, name, TC_WRITE_APPEND, file);
}

const char *add_probe(const char *path, const char *name, int tag, const char *signature)
{
    return publish(path, name, probe_library(tag), signature);
}

const char *replace_with_probe(const char *path, const char *name, int tag, const char *signature)
{
    tc_kernel_file file = {.path = probe_library(tag), .signature = signature};
    return publish_file(path, name, TC_WRITE_REPLACE, file);
}

const char *add_tilelang_probe(const char *producer, const char *name, int tag)
{
    static const char *saved;
    if (!saved) {
        const char *files = shell_output(
            "grep -rl 'int32_t main_kernel' test/fixtures/tilelang-0.1.16-cython | sort");
        saved = dirname(format("%.*s", (int)strcspn(files, "\n"), files));
    }
    const char *directory = format("%s/%064d", producer, tag);
    const char *library = format("%s/kernel_lib.so", directory);
    copy_tree(saved, directory);
    copy_file(probe_library(tag), library);
    record_in_manifest(library);
    for (const char **source = find_files(format("%s/*.cu", directory));
         *source && strcmp(name, "main") != 0; source++) {
        while (strstr(read_file(*source, NULL), "main_kernel")) {
            replace_in_file(*source, "main_kernel", format("%s_kernel", name));
        }
        record_in_manifest(*source);
    }
    return directory;
}

const tc_entry *host_entry(const char *signature)
{
    const char *path = new_cache();
    add_probe(path, "probe", ANY_TAG, signature);
    return only_entry(view(path), "probe");
}

const tc_entry *gpu_entry(const char *signature)
{
    const char *path = new_cache();
    add_gpu_probe(path, "probe", ANY_TAG, signature, "sm_90");
    return only_entry(view(path), "probe");
}

tc_kernel *host_kernel(const char *signature)
{
    return load(host_entry(signature), 0);
}

tc_kernel *gpu_kernel(const char *signature)
{
    return load(gpu_entry(signature), 0);
}

tc_kernel *load(const tc_entry *entry, int device)
{
    tc_kernel *kernel = NULL;
    assert_ok(tc_load(entry, device, &kernel));
    return kernel;
}

tc_status try_load(const tc_entry *entry, int device)
{
    tc_kernel *kernel;
    return tc_load(entry, device, &kernel);
}

tc_change *begin_change(const char *path, const char *name, tc_write_mode mode)
{
    tc_change *change = NULL;
    assert_ok(tc_begin_change(path, name, mode, &change));
    return change;
}

int64_t commit(tc_change *change)
{
    int64_t revision = -1;
    assert_ok(tc_commit_change(change, &revision));
    tc_free_change(change);
    return revision;
}

void add_timing(const char *path, const char *name, const char *id, struct timing timing)
{
    tc_measurement measurement = TC_MEASUREMENT_INIT;
    measurement.gpu_model = timing.gpu_model;
    measurement.target = timing.target;
    measurement.point = &timing.n;
    measurement.point_size = 1;
    measurement.latency_ns = timing.latency_ns;
    tc_change *change = begin_change(path, name, TC_WRITE_APPEND);
    assert_ok(tc_change_measure(change, id, &measurement));
    commit(change);
}

void make_default(const char *path, const char *name, const char *id)
{
    tc_change *change = begin_change(path, name, TC_WRITE_APPEND);
    assert_ok(tc_change_set_default(change, id));
    commit(change);
}

const char *file_of_name(const char *path, const char *name, const char *file)
{
    return find_file(format("%s/names/%s-*/%s", path, name, file));
}

static void ignore_finding(const char *subject, tc_status status, const char *problem,
                           void *context)
{
    (void)subject;
    (void)status;
    (void)problem;
    (void)context;
}

tc_status verify(const char *path)
{
    tc_cache *cache = open_cache(path);
    tc_status status = tc_verify(cache, ignore_finding, NULL);
    tc_close_cache(cache);
    return status;
}
