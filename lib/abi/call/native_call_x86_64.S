/* native_call for the System V AMD64 convention. */
#ifdef __x86_64__

#include <cet.h>

#include "abi/call/native_call.h"

/* With the plan in r10 and the words in rax. */
    .macro load_word offset, register
    movzwl \offset(%r10), %edi
    movq (%rax,%rdi,8), \register
    .endm

    .section .text.hot, "ax", %progbits
    .globl native_call
    .hidden native_call
    .type native_call, @function
    .p2align 4
native_call:
    .cfi_startproc
    _CET_ENDBR
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    movq %rdi, %r11
    movq %rsi, %r10
    movq %rdx, %rax

    /* The stack arguments, last first, after padding that keeps the stack aligned to 16. */
    movzwl PLAN_STACK_COUNT(%r10), %ecx
    testl %ecx, %ecx
    jz .Lreals
    testb $1, %cl
    jz .Lpush
    pushq %rcx
.Lpush:
    movzwl PLAN_STACK-2(%r10,%rcx,2), %edi
    pushq (%rax,%rdi,8)
    decl %ecx
    jnz .Lpush

.Lreals:
    cmpw $0, PLAN_REAL_COUNT(%r10)
    je .Lintegers
    load_word PLAN_REALS+0, %xmm0
    load_word PLAN_REALS+2, %xmm1
    load_word PLAN_REALS+4, %xmm2
    load_word PLAN_REALS+6, %xmm3
    load_word PLAN_REALS+8, %xmm4
    load_word PLAN_REALS+10, %xmm5
    load_word PLAN_REALS+12, %xmm6
    load_word PLAN_REALS+14, %xmm7

.Lintegers:
    load_word PLAN_INTEGERS+10, %r9
    load_word PLAN_INTEGERS+8, %r8
    load_word PLAN_INTEGERS+6, %rcx
    load_word PLAN_INTEGERS+4, %rdx
    load_word PLAN_INTEGERS+2, %rsi
    load_word PLAN_INTEGERS+0, %rdi
    call *%r11

    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size native_call, .-native_call

#endif

    .section .note.GNU-stack, "", %progbits
