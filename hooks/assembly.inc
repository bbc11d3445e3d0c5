// Macros for the assembly files.

#if defined(__x86_64__)
#include <cet.h>
#endif

.macro begin_function name
    .text
    .p2align 4
    .type \name, %function
\name:
    .cfi_startproc
#if defined(__x86_64__)
    _CET_ENDBR
#endif
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

// Goes through the GOT, never the PLT: that saves a jump, and lazy binding needs a large stack.
.macro jump_to_library target
#if defined(__x86_64__)
    jmp *\target@GOTPCREL(%rip)
#else
    adrp x16, :got:\target
    ldr x16, [x16, :got_lo12:\target]
    br x16
#endif
.endm

// Adds the caller's stack pointer, frame pointer and return address to a hook's two arguments.
.macro pass_caller
#if defined(__x86_64__)
    lea 8(%rsp), %rdx
    mov %rbp, %rcx
    mov (%rsp), %r8
#else
    mov x2, sp
    mov x3, x29
    mov x4, x30
#endif
.endm

.macro hook name, target
    begin_function \name
    pass_caller
    jump_to_library \target
    end_function \name
.endm

    .section .note.GNU-stack, "", %progbits
