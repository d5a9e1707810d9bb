#include "bench/support/filling.h"

#include <stdio.h>

#include "support/test.h"

bool syncs_are_real;

int __real_fsync(int fd);
int __wrap_fsync(int fd);

int __wrap_fsync(int fd)
{
    return syncs_are_real ? __real_fsync(fd) : 0;
}

void publish_variants(const char *cache, const char *name, int first, int count)
{
    static const char *library;
    library = library ? library : build_path("test/bench/kernels/three.so");
    char signature[128];
    tc_kernel_file file = {sizeof file, .path = library, .signature = signature};
    tc_change *change;
    assert_ok(tc_begin_change(cache, name, TC_WRITE_APPEND, &change));
    for (int columns = first; columns < first + count; columns++) {
        snprintf(signature, sizeof signature, "a: f32[m, %d], b: f32[m, %d], out c: f32[m, %d]",
                 columns, columns, columns);
        assert_ok(tc_change_add_file(change, &file, NULL));
    }
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
}
