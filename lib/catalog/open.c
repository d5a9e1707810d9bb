#include "state/cache.h"

#include "base/paths.h"
#include "base/sized.h"
#include "kernel/kernel.h"

#define KNOWN_FLAGS                                                                                \
    (TC_OPEN_PREPARED_ONLY | TC_OPEN_TRUST_WORLD_WRITABLE | TC_OPEN_COPY_IF_NOEXEC |               \
     TC_OPEN_RECORD_SHAPES | TC_OPEN_COUNT)

#define STRING_OF(token) #token
#define VERSION_TEXT(major, minor, patch) STRING_OF(major) "." STRING_OF(minor) "." STRING_OF(patch)

const char *tc_library_version(void)
{
    return VERSION_TEXT(TC_VERSION_MAJOR, TC_VERSION_MINOR, TC_VERSION_PATCH);
}

static tc_status take_options(tc_cache *cache, const tc_options *given)
{
    tc_options options;
    TRY(sized_copy(&options, sizeof options, given, "tc_options"));
    if (options.flags & ~(uint32_t)KNOWN_FLAGS) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "tc_options has a flag that this libtilecache does not know; upgrade it");
    }
    if (options.gpu_model && !options.target) {
        return fail(TC_ERROR_ARGUMENT, "tc_options has a gpu_model but no target; give both");
    }
    tc_status status = TC_OK;
    if (options.trusted_keys) {
        status = keyring_parse(options.trusted_keys, &cache->arena, &cache->trusted);
        if (status != TC_OK) {
            return fail_within(status, "the trusted keys");
        }
    }
    cache->flags = options.flags;
    cache->has_target = options.target != NULL;
    cache->gpu_model = arena_string(&cache->arena, options.gpu_model);
    cache->logger = (struct logger){options.log, options.log_context};
    return options.target ? target_parse_arch(options.target, &cache->arch) : TC_OK;
}

static tc_status open_layers(tc_cache *cache, const char *path)
{
    struct layer_paths paths;
    TRY(paths_for_reading(path, &cache->arena, &paths));
    cache->path = paths.joined;
    cache->layer_count = paths.count;
    cache->layers = arena_array(&cache->arena, paths.count, sizeof *cache->layers);
    if (!cache->layers) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < paths.count; i++) {
        cache->layers[i] = (struct layer){.path = paths.items[i],
                                          .cache = cache,
                                          .logger = &cache->logger,
                                          .trusted = &cache->trusted};
        TRY(layer_open(&cache->layers[i]));
    }
    return arena_status(&cache->arena);
}

tc_status tc_open_cache(const char *path, const tc_options *options, tc_cache **cache)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_open_cache: the place for the cache is NULL");
    }
    *cache = NULL;
    struct arena arena = {0};
    tc_cache *opened = arena_array(&arena, 1, sizeof *opened);
    if (!opened) {
        return fail_no_memory();
    }
    opened->arena = arena;
    name_table_start(&opened->names, &opened->serial);
    recorder_start(&opened->recorder);
    tc_status status = options ? take_options(opened, options) : TC_OK;
    if (status == TC_OK) {
        status = open_layers(opened, path);
    }
    if (status == TC_OK) {
        *cache = opened;
    } else {
        tc_close_cache(opened);
    }
    return status;
}

void tc_close_cache(tc_cache *cache)
{
    if (!cache) {
        return;
    }
    tc_kernel *kernel = cache->kernels;
    while (kernel) {
        tc_kernel *next = kernel->next_in_cache;
        arena_free(&kernel->arena);
        kernel = next;
    }
    name_table_free(&cache->names);
    recorder_free(&cache->recorder);
    for (size_t i = 0; cache->layers && i < cache->layer_count; i++) {
        layer_close(&cache->layers[i]);
    }
    arena_free(&cache->arena);
}
