#include <stddef.h>

#include "abi/call/native_call.h"

#ifdef __x86_64__
enum { INTEGER_REGISTERS = 6 };
#else
enum { INTEGER_REGISTERS = 8 };
#endif

_Static_assert(offsetof(struct native_plan, integers) == PLAN_INTEGERS, "assembly offset");
_Static_assert(offsetof(struct native_plan, reals) == PLAN_REALS, "assembly offset");
_Static_assert(offsetof(struct native_plan, real_count) == PLAN_REAL_COUNT, "assembly offset");
_Static_assert(offsetof(struct native_plan, stack_count) == PLAN_STACK_COUNT, "assembly offset");
_Static_assert(offsetof(struct native_plan, stack) == PLAN_STACK, "assembly offset");

void native_plan_add(struct native_plan *plan, uint16_t word_index, bool is_real)
{
    if (is_real && plan->real_count < NATIVE_REGISTERS) {
        plan->reals[plan->real_count++] = word_index;
    } else if (!is_real && plan->integer_count < INTEGER_REGISTERS) {
        plan->integers[plan->integer_count++] = word_index;
    } else {
        plan->stack[plan->stack_count++] = word_index;
    }
}
