/* How this thread rounds, and whether it traps or flushes tiny numbers. <fenv.h> would need libm.
 */
#ifndef TC_BASE_FLOAT_MODES_H
#define TC_BASE_FLOAT_MODES_H

#include <fpu_control.h>

struct float_modes {
    fpu_control_t control;
    unsigned vector_control; /* x86 has a second unit */
};

struct float_modes float_modes_get(void);
void float_modes_set(struct float_modes modes);

#endif
