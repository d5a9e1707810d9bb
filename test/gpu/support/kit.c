#include "gpu/support/kit.h"

#include <stdlib.h>
#include <string.h>

static const char *backend = "cython";

int run_on_each_backend(const struct CMUnitTest *tests, size_t count)
{
    static const char *const backends[] = {"cython", "tvm_ffi"};
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        backend = backends[i];
        struct CMUnitTest *named = scratch_memory(count * sizeof *named);
        for (size_t j = 0; j < count; j++) {
            named[j] = tests[j];
            named[j].name = format("%s: %s", backend, tests[j].name);
        }
        failures += _cmocka_run_group_tests(backend, named, count, NULL, NULL);
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool backend_is(const char *name)
{
    return strcmp(backend, name) == 0;
}

const char *tilelang_cache_path(void)
{
    return build_path(format("newest-%s/cache", backend));
}

const char *zoo_cache_path(void)
{
    return build_path(format("caches/zoo-%s/cache", backend));
}

tc_cache *open_tilelang_cache(void)
{
    return open_cache(tilelang_cache_path());
}

void import_as(const char *path, const char *name, tc_write_mode mode, const char *kernel,
               const char *refinement)
{
    tc_cache *source = open_tilelang_cache();
    tc_refinement refined = TC_REFINEMENT_INIT;
    refined.signature = refinement;
    publish_entry(path, name, mode, only_entry(source, kernel), &refined);
    tc_close_cache(source);
}

tc_cache *open_imported(const char *kernel, const char *refinement)
{
    const char *path = scratch_path("cache");
    import_as(path, kernel, TC_WRITE_NEW, kernel, refinement);
    return open_cache(path);
}

void publish_adder(const char *path, const char *name, const char *kernel, const char *attributes)
{
    const tc_kernel_file file = {
        .path = build_path("test/kernels/add.cubin"),
        .signature = ADDER_SIGNATURE,
        .launch = format("%s<<<ceildiv(n, 32), 32>>>(x, y, amount, n) %s", kernel, attributes),
    };
    publish_file(path, name, TC_WRITE_NEW, file);
}
