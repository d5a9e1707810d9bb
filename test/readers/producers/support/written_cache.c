#include "readers/producers/support/written_cache.h"

#include <string.h>

struct written_cache *read_written_cache(const char *directory)
{
    struct written_cache *written = scratch_memory(sizeof *written);
    written->name = basename(directory);
    written->path = format("%s/cache", directory);

    size_t size = 0;
    char *rest = read_file(format("%s/kernels.txt", directory), &size);
    written->kernels = scratch_memory(size * sizeof(const char *));
    for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n")) {
        written->kernels[written->kernel_count++] = line;
    }
    return written;
}

size_t count_written(const struct written_cache *written, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < written->kernel_count; i++) {
        count += strcmp(written->kernels[i], name) == 0;
    }
    return count;
}

int run_tests_on(struct written_cache *written, struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tests[i].name = format("%s: %s", written->name, tests[i].name);
        tests[i].initial_state = written;
    }
    return _cmocka_run_group_tests(written->name, tests, count, NULL, NULL);
}

void import_entry(const char *path, const char *name, const tc_entry *entry, const char *refinement)
{
    tc_refinement refined = TC_REFINEMENT_INIT;
    refined.signature = refinement;
    publish_entry(path, name, TC_WRITE_NEW, entry, &refined);
}
