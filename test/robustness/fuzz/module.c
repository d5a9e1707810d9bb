/* Fat binaries and PTX, as files of their own. */
#include "robustness/fuzz/support/target.h"

bool fuzz_target(const struct bytes *input)
{
    return check_adding(input, "x: f32[n], out y: f32[n]", "scale<<<n, 32>>>(x, y, n)");
}
