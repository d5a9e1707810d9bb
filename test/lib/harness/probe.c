#include <string.h>

#include "lib/harness/harness.h"

_Thread_local struct probe probe;

int probe_on_init(void)
{
    probe.inits++;
    probe.init_context = fake_current_context();
    return probe.init_result;
}

int probe_on_call(int tag, const int64_t *words, const double *reals)
{
    probe.calls++;
    probe.tag = tag;
    memcpy(probe.words, words, sizeof probe.words);
    memcpy(probe.reals, reals, sizeof probe.reals);
    probe.context = fake_current_context();
    return probe.call_result == 0 && probe.on_call ? probe.on_call(tag, words) : probe.call_result;
}

const char *probe_on_get_last_error(void)
{
    return probe.reason;
}

const char *probe_library(int tag)
{
    static char *image;
    static size_t size;
    if (!image) {
        image = read_file(build_path("test/lib/probe_kernel.so"), &size);
    }
    char *marker = memmem(image, size, PROBE_MARKER, sizeof PROBE_MARKER);
    if (!marker) {
        fail_test("the probe kernel has no marker");
    }
    memcpy(marker + sizeof PROBE_MARKER, &tag, sizeof tag);
    const char *path = scratch_path("probe.so");
    write_file(path, image, size);
    return path;
}

int fresh_tag(void)
{
    static int next = 1000;
    return next++;
}
