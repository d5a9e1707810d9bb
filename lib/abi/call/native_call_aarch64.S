/* native_call for AAPCS64. */
#ifdef __aarch64__

#include "abi/call/native_call.h"

/* With the plan in x9 and the words in x10. */
    .macro load_word offset, register
    ldrh w11, [x9, #\offset]
    ldr \register, [x10, x11, lsl #3]
    .endm

    .section .text.hot, "ax", %progbits
    .globl native_call
    .hidden native_call
    .type native_call, %function
    .p2align 4
native_call:
    .cfi_startproc
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov x16, x0
    mov x9, x1
    mov x10, x2

    /* The stack arguments, in a space rounded up to 16 bytes. */
    ldrh w12, [x9, #PLAN_STACK_COUNT]
    cbz w12, .Lreals
    add x13, x12, #1
    and x13, x13, #~1
    sub sp, sp, x13, lsl #3
    add x14, x9, #PLAN_STACK
.Lstore:
    subs x12, x12, #1
    ldrh w11, [x14, x12, lsl #1]
    ldr x13, [x10, x11, lsl #3]
    str x13, [sp, x12, lsl #3]
    b.ne .Lstore

.Lreals:
    ldrh w12, [x9, #PLAN_REAL_COUNT]
    cbz w12, .Lintegers
    load_word PLAN_REALS+0, d0
    load_word PLAN_REALS+2, d1
    load_word PLAN_REALS+4, d2
    load_word PLAN_REALS+6, d3
    load_word PLAN_REALS+8, d4
    load_word PLAN_REALS+10, d5
    load_word PLAN_REALS+12, d6
    load_word PLAN_REALS+14, d7

.Lintegers:
    load_word PLAN_INTEGERS+0, x0
    load_word PLAN_INTEGERS+2, x1
    load_word PLAN_INTEGERS+4, x2
    load_word PLAN_INTEGERS+6, x3
    load_word PLAN_INTEGERS+8, x4
    load_word PLAN_INTEGERS+10, x5
    load_word PLAN_INTEGERS+12, x6
    load_word PLAN_INTEGERS+14, x7
    blr x16

    mov sp, x29
    ldp x29, x30, [sp], #16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size native_call, .-native_call

#endif

    .section .note.GNU-stack, "", %progbits
