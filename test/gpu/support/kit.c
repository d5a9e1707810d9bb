#include "gpu/support/kit.h"

#include "support/test.h"

tc_cache *open_tilelang_cache(void)
{
    return open_cache(build_path("caches/newest-cython"));
}

void import_as(const char *path, const char *name, tc_write_mode mode, const char *kernel,
               const char *refinement)
{
    tc_cache *source = open_tilelang_cache();
    tc_refinement refined = TC_REFINEMENT_INIT;
    refined.signature = refinement;
    tc_change *change = NULL;
    assert_ok(tc_begin_change(path, name, mode, &change));
    assert_ok(tc_change_add_entry(change, only_entry(source, kernel), &refined, NULL));
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
    tc_close_cache(source);
}

tc_cache *open_imported(const char *kernel, const char *refinement)
{
    const char *path = scratch_path("cache");
    import_as(path, kernel, TC_WRITE_NEW, kernel, refinement);
    return open_cache(path);
}
