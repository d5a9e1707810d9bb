/*
 * Calls a C function whose scalar arguments are known only at run time, by the platform's own
 * convention. On x86-64 and AArch64 Linux alike, integers and reals fill their own registers in
 * turn, and the rest take one 8-byte stack slot each.
 */
#ifndef TC_ABI_CALL_NATIVE_CALL_H
#define TC_ABI_CALL_NATIVE_CALL_H

/* Offsets into struct native_plan, for the assembly. */
#define PLAN_INTEGERS 0
#define PLAN_REALS 16
#define PLAN_REAL_COUNT 34
#define PLAN_STACK_COUNT 36
#define PLAN_STACK 38

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

enum { NATIVE_REGISTERS = 8, NATIVE_MAX_ARGUMENTS = 260 };

/* Which word goes where. It starts zeroed. */
struct native_plan {
    uint16_t integers[NATIVE_REGISTERS];
    uint16_t reals[NATIVE_REGISTERS];
    uint16_t integer_count;
    uint16_t real_count;
    uint16_t stack_count;
    uint16_t stack[NATIVE_MAX_ARGUMENTS];
};

/*
 * Appends an argument, of which there may be NATIVE_MAX_ARGUMENTS. Its word must hold an integer
 * extended to 64 bits, a pointer, a double, or a float in its low half.
 */
void native_plan_add(struct native_plan *plan, uint16_t word_index, bool is_real);

/* The result means nothing if the function returns void. Word 0 must be readable. */
int native_call(const void *function, const struct native_plan *plan, const int64_t *words);

#endif

#endif
