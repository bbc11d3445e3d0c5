// Macros for the assembly files.

#include "runtime/code/code_marks.h"

#if defined(__x86_64__)
#include <cet.h>
#endif

.macro begin_function name, alignment=4
    .text
    .p2align \alignment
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

// Goes through the GOT, never the PLT: lazy binding needs a large stack, and overwrites r10.
.macro stub name, target
    .text
    .p2align 4
    .skip 8
    .ascii STUB_MARK
    begin_function \name
#if defined(__x86_64__)
    jmp *\target@GOTPCREL(%rip)
#else
    adrp x16, :got:\target
    ldr x16, [x16, :got_lo12:\target]
    br x16
#endif
    end_function \name
.endm

    .section .note.GNU-stack, "", %progbits
