// The floor: x86-64 hooks that only read the TSC. They stand in for libcprof.so.1 behind its stub.
// With -DEMPTY they do nothing at all.
#include "hooks/assembly.inc"

    .section .tbss, "awT", @nobits
    .p2align 3
stamp:
    .skip 8

// gcc's -mfentry hooks must keep the registers that they use.
.macro floor name, keeps
    .globl \name
    begin_function \name
#ifndef EMPTY
.if \keeps
    mov %rax, -8(%rsp)
    mov %rdx, -16(%rsp)
.endif
    rdtsc
    shl $32, %rdx
    or %rax, %rdx
    mov stamp@gottpoff(%rip), %rax
    mov %rdx, %fs:(%rax)
.if \keeps
    mov -8(%rsp), %rax
    mov -16(%rsp), %rdx
.endif
#endif
    ret
    end_function \name
.endm

    floor cprof_hook_enter, 0
    floor cprof_hook_exit, 0
    floor cprof_hook_fentry, 1
    floor cprof_hook_return, 1
    floor cprof_hook_load, 0
    floor cprof_hook_unload, 0
