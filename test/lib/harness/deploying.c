#include "lib/harness/deploying.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"

void point_link(const char *link, const char *target)
{
    const char *staged = format("%s.new", link);
    assert_int_equal(symlink(target, staged), 0);
    assert_int_equal(rename(staged, link), 0);
}

const char *move_away(const char *path)
{
    const char *elsewhere = scratch_path("moved");
    assert_int_equal(rename(path, elsewhere), 0);
    return elsewhere;
}

void move_back(const char *moved, const char *path)
{
    assert_int_equal(rename(moved, path), 0);
}

void copy_over(const char *from, const char *to)
{
    shell_output(format("cp -rf '%s/.' '%s'", from, to));
}

const char *pack_cache(const char *path)
{
    tc_cache *cache = open_cache(path);
    const char *bundle = pack_signed(cache);
    tc_close_cache(cache);
    return bundle;
}

const char *directory_of_name(const char *path, const char *name)
{
    return find_file(format("%s/names/%s-*", path, name));
}
