// The hot path for x86-64, as macros that both kinds of hook expand. runtime/core/hot.h says in C
// what they do, and why it is safe against signals. They leave by jumping to `slow` with nothing
// changed, or fall through; `*_cold` holds their rare branches, and goes after the hook's return.
//
// They use rax and the registers named below, and rdx if `timed`.
#include <asm/prctl.h>
#include <asm/unistd.h>

#include "runtime/core/hot_layout.h"

#define TLS %r11
#define TOP %rcx
#define NODE %r8
#define FRAME %r9
#define HOT(field) %fs:HOT_##field(TLS)

    .section .rodata
    .p2align 3
call_site_factor:
    .quad KEY_OF_CALL_SITE
function_factor:
    .quad KEY_OF_FUNCTION
bare_factor: // where the function is the hook site
    .quad KEY_OF_FUNCTION + 1

// In a wholly static program, ifunc resolvers run before there is any thread-local storage. Their
// calls are not counted.
.macro return_if_too_early
#ifdef FOR_ARCHIVE
    cmpq $0, gate(%rip)
    jne 9f
    .irp register, rax, rcx, rsi, rdi, r11, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov $__NR_arch_prctl, %eax
    mov $ARCH_GET_FS, %edi
    mov %rsp, %rsi
    syscall
    or (%rsp), %rax
    .irp register, rax, r11, rdi, rsi, rcx, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jnz 9f
    ret
9:
#endif
.endm

// Leaves the thread's mode in rax.
.macro read_mode
    mov hot@gottpoff(%rip), TLS
    mov gate(%rip), %rax
    add store_first_page + FIRST_PAGE_CHANGES(%rip), %rax
    xor HOT(KEY), %rax
.endm

.macro check_samples slow
    mov HOT(SAMPLES_WRITTEN), %rax
    mov (%rax), %rax
    cmp HOT(SAMPLES_READ), %rax
    jne \slow
.endm

// Into rdx. It comes first: the counter is slow to read, and what follows runs in its shadow.
.macro read_clock timed
.if \timed
    rdtsc
    shl $32, %rdx
    or %rax, %rdx
.endif
.endm

// Charges the time up to rdx, less `cost`, to the counters in `counters`. Leaves the stack's clock
// in rdx. `live` holds HOT(LIVE).
.macro charge name, counters, live, cost
    mov %rdx, %rax
    sub LIVE_LAST_TICKS(\live), %rdx
    js .L\name\()_interrupted
    mov %rax, LIVE_LAST_TICKS(\live)
    sub \cost, %rdx
    add %rdx, COUNTERS_SELF(\counters)
    add HOT(CLOCK), %rdx
    mov %rdx, HOT(CLOCK)
.L\name\()_charged:
.endm

.macro charge_cold name
.L\name\()_interrupted:
    mov HOT(CLOCK), %rdx
    jmp .L\name\()_charged
.endm

// From the key in rax, and TOP and FRAME. The caller's stack pointer is rsp + 8.
.macro enter name, timed, slow
    mov HOT(MASK), NODE
    and %rax, NODE
    add HOT(BUCKETS), NODE
    mov (NODE), NODE
.L\name\()_try:
    test NODE, NODE
    jz \slow
    cmp NODE_KEY(NODE), %rax
    jne .L\name\()_collision
    mov FRAME_SP(TOP), %eax
    sub %esp, %eax
    cmp NODE_ENTRY + WINDOW_LOW(NODE), %eax // the rest of the window is left to the C
    jne \slow

    lea 8(%rsp), %rax
    mov %rax, FRAME_SP(FRAME)
    mov NODE, FRAME_NODE(FRAME)
    mov NODE_SALT(NODE), %rax
    mov %rax, FRAME_SALT(FRAME)
    cmpb $0, NODE_HIDDEN(NODE)
    jne .L\name\()_publish
    mov NODE_COUNTERS(NODE), %rax
    incq COUNTERS_CALLS(%rax)
.if \timed
    mov FRAME_NODE(TOP), TOP
    mov NODE_COUNTERS(TOP), TOP
    mov NODE_ID(NODE), %eax
    mov HOT(LIVE), NODE
    mov %eax, LIVE_CURRENT(NODE)
    charge \name, TOP, NODE, HOT(ENTRY_COST)
    mov %rdx, FRAME_START(FRAME)
.endif
.L\name\()_publish:
    mov FRAME, HOT(TOP)
.endm

.macro enter_cold name, timed
.L\name\()_collision:
    mov NODE_CHAIN(NODE), NODE
    jmp .L\name\()_try
.if \timed
    charge_cold \name
.endif
.endm

// Ends the call in TOP, which has been checked. If `timed`, NODE is its node.
.macro leave_call name, timed, slow
.if \timed
    cmpb $0, NODE_HIDDEN(NODE)
    mov NODE_COUNTERS(NODE), NODE
    jne .L\name\()_hidden
    cmp HOT(DEADLINE), %rdx
    ja \slow
    mov HOT(LIVE), FRAME
    charge \name, NODE, FRAME, HOT(EXIT_COST)
    sub FRAME_START(TOP), %rdx
    add %rdx, COUNTERS_SUM(NODE)
    cmp COUNTERS_MIN(NODE), %rdx
    jl .L\name\()_extreme
    cmp COUNTERS_MAX(NODE), %rdx
    jg .L\name\()_extreme
.L\name\()_noted:
    mov FRAME_PREVIOUS(TOP), TOP
    mov FRAME_NODE(TOP), %rax
    mov NODE_ID(%rax), %eax
    mov %eax, LIVE_CURRENT(FRAME)
.else
    mov FRAME_PREVIOUS(TOP), TOP
.endif
.L\name\()_pop:
    mov TOP, HOT(TOP)
.endm

.macro leave_call_cold name
    charge_cold \name
.L\name\()_extreme:
    mov COUNTERS_MIN(NODE), %rax
    cmp %rax, %rdx
    cmovl %rdx, %rax
    mov %rax, COUNTERS_MIN(NODE)
    cmp COUNTERS_MAX(NODE), %rdx
    jle .L\name\()_noted
    mov %rdx, COUNTERS_MAX(NODE)
    jmp .L\name\()_noted
.L\name\()_hidden:
    mov HOT(HIDDEN_COST), %rax
    sub %rax, COUNTERS_SELF(NODE)
    sub %rax, HOT(CLOCK)
    mov FRAME_PREVIOUS(TOP), TOP
    jmp .L\name\()_pop
.endm
