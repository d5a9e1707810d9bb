#include "device/work.h"

#include <inttypes.h>

#include "base/error.h"

tc_status gpu_launch_fail(const struct gpu_launch *launch, tc_status status)
{
    const int64_t *grid = &launch->extents[EXTENT_GRID];
    const int64_t *block = &launch->extents[EXTENT_BLOCK];
    return fail_within(status,
                       "%s, with grid [%" PRId64 ", %" PRId64 ", %" PRId64 "], block [%" PRId64
                       ", %" PRId64 ", %" PRId64 "] and %" PRId64 " bytes of shared memory",
                       launch->name, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       launch->extents[EXTENT_SHARED]);
}

tc_status gpu_launch_refuse(const struct gpu_launch *launch)
{
    error_set("a size is negative or too large for a launch");
    return gpu_launch_fail(launch, TC_ERROR_ARGUMENT);
}
