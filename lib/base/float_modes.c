#include "base/float_modes.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

struct float_modes float_modes_get(void)
{
    struct float_modes modes = {0};
    _FPU_GETCW(modes.control);
#ifdef __x86_64__
    modes.vector_control = _mm_getcsr();
#endif
    return modes;
}

void float_modes_set(struct float_modes modes)
{
    _FPU_SETCW(modes.control);
#ifdef __x86_64__
    _mm_setcsr(modes.vector_control);
#endif
}
