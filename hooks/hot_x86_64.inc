// The hot path for x86-64, as macros that both kinds of hook expand. runtime/hot/hot.h says in C
// what they do, and why it is safe against signals. They leave by jumping to `slow` with nothing
// changed, or fall through; `*_cold` holds their rare branches, and goes after the hook's return.
//
// They use rax and the registers named below, rdx if the mode is timed, and r10 for a timeline.
#include <asm/prctl.h>
#include <asm/unistd.h>

#include "hot_offsets.h"
#include "runtime/hot/hot_layout.h"

#define TLS %r11
#define TOP %rcx
#define NODE %r8
#define FRAME %r9
#define SCRATCH -64(%rsp) // in the red zone, below the registers that a hook keeps there
#define WRITES_EVENTS(mode) (mode == MODE_TIMELINE || mode == MODE_TIMELINE_DEPTH)
#define HAS_TIMELINE(mode) (WRITES_EVENTS(mode) || mode == MODE_TIMELINE_MIN)
#define IS_TIMED(mode) (mode == MODE_TSC || mode == MODE_FILTERED || HAS_TIMELINE(mode))
#define HOT(field) %fs:HOT_##field(TLS)

    .section .rodata
    .p2align 3
call_site_factor:
    .quad KEY_OF_CALL_SITE
function_factor:
    .quad KEY_OF_FUNCTION
fentry_factor: // where the function is the hook site
    .quad KEY_OF_FUNCTION + 1

// In a wholly static program, ifunc resolvers run before there is any thread-local storage. Their
// calls are not counted.
.macro return_if_too_early
#ifdef FOR_ARCHIVE
    cmpq $0, epoch(%rip)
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

// Calls `function` with the address of all sixteen registers, as in saved_registers.h.
.macro call_with_registers function
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    .cfi_rel_offset %rbp, 40
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsp, %rdi
    and $-16, %rsp
    call \function
    mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
    .irp register, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register // rsp's place is popped into rbp, which is next
    .cfi_adjust_cfa_offset -8
    .endr
    .cfi_restore %rbp
    ret
.endm

// Leaves the thread's mode in rax.
.macro read_mode
    mov hot@gottpoff(%rip), TLS
    mov epoch(%rip), %rax
    add store_first_page + FIRST_PAGE_CHANGES(%rip), %rax
    add HOT(GUARD), %rax
    xor HOT(KEY), %rax
.endm

.macro check_samples name
    mov HOT(SAMPLES_WRITTEN), %rax
    mov (%rax), %rax
    cmp HOT(SAMPLES_READ), %rax
    jne .L\name\()_watched
.L\name\()_no_samples:
.endm

// As hot_samples_are_waiting. Only rax and TOP are free here.
.macro check_samples_cold name, slow
.L\name\()_watched:
    mov HOT(SAMPLES_READ), %rax
    mov %rax, SCRATCH
    mov HOT(SAMPLES_WATCHED), TOP
    jmp 2f
1:  mov (%rax), %rax
    sub %rax, SCRATCH
    add $8, TOP
2:  mov (TOP), %rax
    test %rax, %rax
    jnz 1b
    cmpq $0, SCRATCH
    jz .L\name\()_no_samples
    jmp \slow
.endm

// Into rdx. The fence is out of line, in read_counter_cold.
.macro read_counter name
    cmpb $FENCE_NEVER, HOT(FENCE)
    jne .L\name\()_fence
.L\name\()_read:
    rdtsc
.L\name\()_was_read:
    shl $32, %rdx
    or %rax, %rdx
.endm

// runtime/measure/fencing.h says why fences are timed.
.macro read_counter_cold name
.L\name\()_fence:
    cmpb $FENCE_TIMED, HOT(FENCE)
    je 1f
    lfence
    rdtsc
    jmp .L\name\()_was_read
1:  rdtsc
    mov %eax, SCRATCH
    lfence
    rdtsc
    sub SCRATCH, %eax
    cmp HOT(LEAST_STALL), %eax
    jb 2f
    cmp $LONGEST_STALL, %eax
    ja 2f
    add %eax, HOT(STALLED)
2:  add %eax, SCRATCH
    mov %edx, 4 + SCRATCH
    shl $32, %rdx
    mov SCRATCH, %eax
    or %rax, %rdx
    mov HOT(LIVE), %rax
    sub LIVE_LAST_TICKS(%rax), %rdx
    cmp HOT(LONGEST_GAP), %rdx
    jg 4f // as in hot_now
    mov HOT(TIMING_COST), %rdx
    add %rdx, LIVE_LAST_TICKS(%rax)
4:  decl HOT(FENCES_TO_TIME)
    jg 3f
    movzbl HOT(FENCE_AFTER_TIMING), %eax
    mov %al, HOT(FENCE)
3:  mov SCRATCH, %eax
    mov 4 + SCRATCH, %edx
    jmp .L\name\()_was_read
.endm

// It comes first: the counter is slow to read, and what follows runs meanwhile.
.macro read_clock name, mode
.if IS_TIMED(\mode) && \mode != MODE_FILTERED
    read_counter \name
.endif
.endm

.macro read_clock_cold name, mode
.if IS_TIMED(\mode) && \mode != MODE_FILTERED
    read_counter_cold \name
.endif
.endm

// As hot_gap_is_long, of the time in rdx. Without a timeline, `charge` does this in passing.
.macro check_gap mode, slow
.if HAS_TIMELINE(\mode)
    mov HOT(LIVE), %rax
    mov LIVE_LAST_TICKS(%rax), %rax
    add HOT(LONGEST_GAP), %rax
    cmp %rax, %rdx
    ja \slow
.endif
.endm

// Charges the time up to rdx, less `cost`, to the counters in `counters`. Leaves the stack's clock
// in rdx. `live` holds HOT(LIVE).
.macro charge name, counters, live, cost
    sub LIVE_LAST_TICKS(\live), %rdx
    cmp HOT(LONGEST_GAP), %rdx
    ja .L\name\()_unusual
.L\name\()_elapsed:
    add %rdx, LIVE_LAST_TICKS(\live)
    sub \cost, %rdx
    add %rdx, COUNTERS_SELF(\counters)
    add HOT(CLOCK), %rdx
    mov %rdx, HOT(CLOCK)
.L\name\()_charged:
.endm

// The gap is long; or it is negative, as a signal handler ran after the clock was read.
.macro charge_cold name, mode, slow
.L\name\()_unusual:
    test %rdx, %rdx
.if HAS_TIMELINE(\mode)
    jns .L\name\()_elapsed
.else
    jns \slow
.endif
    mov HOT(CLOCK), %rdx
    jmp .L\name\()_charged
.endm

.macro set_current node, live
    mov NODE_ID(\node), %eax
    mov %eax, LIVE_CURRENT(\live)
.endm

// Appends the low `size` bytes of rax, which are in `event`, to the timeline.
.macro put_event event, size
    mov $\size, %r10d
    xadd %r10, HOT(CURSOR)
    mov \event, (%r10)
.endm

// Leaves the time from the last hook up to rdx in rax, and HOT(LIVE) in `live`.
.macro begin_event live, slow
    mov HOT(CURSOR), %rax
    cmp HOT(CURSOR_LIMIT), %rax
    jae \slow
    mov HOT(LIVE), \live
    mov %rdx, %rax
    sub LIVE_LAST_TICKS(\live), %rax
.endm

// Jumps to `past` if `level` is past the depth limit. The first event after such calls must state
// the time, which is left to the C.
.macro check_level level, past, slow
    cmp HOT(LEVEL_LIMIT), \level
    ja \past
    cmpb $0, HOT(HAS_SKIPPED)
    jne \slow
.endm

// Leaves NODE's child event in r10, or jumps to `none`. A tail call is no child of TOP.
.macro child_event is_tail, none
.if \is_tail
    jmp \none
.endif
    movzbl NODE_HIDDEN(NODE), %r10d
    and $~3, %r10d
    shr $1, %r10d
    jz \none
.endm

// As timeline_enter_quickly. include/trace_timeline.h has the events' bits.
.macro show_entry name, mode, is_tail, slow
    mov FRAME_LEVEL(TOP), %r10d
    testb $1, NODE_HIDDEN(NODE)
    jnz .L\name\()_levelled
.if \mode == MODE_TIMELINE_DEPTH
    inc %r10d
    check_level %r10d, .L\name\()_too_deep, \slow
.endif
    begin_event %r10, \slow
    cmp $LONGEST_ENTRY_DELTA, %rax
    ja .L\name\()_long
    child_event \is_tail, .L\name\()_long
    shl $7, %eax
.L\name\()_child:
    or %r10d, %eax
    put_event %ax, 2
.L\name\()_shown:
    mov FRAME_LEVEL(TOP), %r10d
    inc %r10d
.L\name\()_levelled:
    mov %r10d, FRAME_LEVEL(FRAME)
.endm

.macro show_entry_cold name, mode, is_tail, slow
.if \mode == MODE_TIMELINE_DEPTH
.L\name\()_too_deep:
    movb $1, HOT(HAS_SKIPPED)
    jmp .L\name\()_levelled
.endif
.L\name\()_long:
    cmp $LONGEST_EXIT_DELTA, %rax
    ja \slow
    cmpl $LARGEST_SHORT_ID, NODE_ID(NODE)
    ja \slow
    ror $9, %eax // the delay is in ax, and the rest in the top nine bits
    shl $4, %ax
    jz 3f
    or $8, %ax
    put_event %ax, 2
    xor %ax, %ax
3:  child_event \is_tail, 4f
    shr $16, %eax
    jmp .L\name\()_child
4:  mov NODE_ID(NODE), %r10d
    lea 4(%rax, %r10, 8), %eax
    put_event %eax, 4
    jmp .L\name\()_shown
.endm

// Under a minimum duration, an entry only keeps what the slow path needs to show the call later.
.macro keep_entry
    mov FRAME_LEVEL(TOP), %eax
    btl $0, NODE_HIDDEN(NODE)
    sbb $-1, %eax // one more, unless it is hidden
    mov %eax, FRAME_LEVEL(FRAME)
    mov %rdx, FRAME_SINCE_TICKS(FRAME)
    movb $0, FRAME_SINCE_CONTINUED(FRAME)
.endm

// Leaves HOT(LIVE) in FRAME, if the call in TOP is not on the timeline and is too short for it.
.macro check_short slow
    mov FRAME_LEVEL(TOP), %eax
    cmp HOT(SHOWN_LEVEL), %eax
    jbe \slow
    mov HOT(LIVE), FRAME
    mov HOT(CLOCK), %rax
    sub LIVE_LAST_TICKS(FRAME), %rax
    sub FRAME_START(TOP), %rax
    add %rdx, %rax
    cmp HOT(LEAST_SHOWN), %rax
    jge \slow
.endm

// From the key in rax, and TOP and FRAME. The caller's stack pointer is rsp + 8.
.macro enter name, mode, slow, is_tail=0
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
    check_gap \mode, \slow
.if WRITES_EVENTS(\mode)
    show_entry \name, \mode, \is_tail, \slow
.elseif \mode == MODE_TIMELINE_MIN
    keep_entry
.endif

.if \mode == MODE_PAUSED
    mov HOT(CLOCK), %rax
    mov %rax, FRAME_START(FRAME)
    mov HOT(LIVE), TOP
    set_current NODE, TOP
.else
    testb $1, NODE_HIDDEN(NODE)
    jnz .L\name\()_fill
.if \mode == MODE_FILTERED // where many calls are hidden, the clock waits until this one is not
    read_counter \name
.endif
.if IS_TIMED(\mode)
    mov FRAME_NODE(TOP), TOP
    mov NODE_COUNTERS(TOP), TOP
    mov HOT(LIVE), %rax
    charge \name, TOP, %rax, HOT(ENTRY_COST)
    mov %rdx, FRAME_START(FRAME)
    mov NODE_ID(NODE), %edx
    mov %edx, LIVE_CURRENT(%rax)
.endif
    mov NODE_COUNTERS(NODE), %rax
    incq COUNTERS_CALLS(%rax)
.endif
.L\name\()_fill:
    lea 8(%rsp), %rax
    mov %rax, FRAME_SP(FRAME)
    mov NODE, FRAME_NODE(FRAME)
    mov NODE_CONTEXT_HASH(NODE), %rax
    mov %rax, FRAME_CONTEXT_HASH(FRAME)
    mov FRAME, HOT(TOP)
.endm

.macro enter_cold name, mode, slow, is_tail=0
.L\name\()_collision:
    mov NODE_CHAIN(NODE), NODE
    jmp .L\name\()_try
.if IS_TIMED(\mode)
    charge_cold \name, \mode, \slow
.endif
.if \mode == MODE_FILTERED
    read_counter_cold \name
.endif
.if WRITES_EVENTS(\mode)
    show_entry_cold \name, \mode, \is_tail, \slow
.endif
.endm

// After an entry: a watched call goes on in the C. Where calls are timed, that needs a timeline.
.macro check_watched_entry mode, node, watched
.if HAS_TIMELINE(\mode) || \mode == MODE_PAIRS || \mode == MODE_PAIRS_PAUSED
    testb $2, NODE_HIDDEN(\node)
    jnz \watched
.endif
.endm

.macro keep_record
    mov NODE_ID(%rcx), %eax
    mov %eax, HOT(WATCHED_RECORD)
.endm

// Before an exit: a watched call ends in the C.
.macro check_watched_exit mode, watched, slow
.if HAS_TIMELINE(\mode)
    cmpb $0, FRAME_IS_WATCHED(TOP)
    jne \watched
.elseif \mode == MODE_PAUSED
    cmpb $0, FRAME_IS_WATCHED(TOP)
    jne \slow
.endif
.endm

// Ends the call in TOP, which has been checked. If it is timed, NODE is its node.
.macro leave_call name, mode, slow
.if IS_TIMED(\mode)
    testb $1, NODE_HIDDEN(NODE)
    mov NODE_COUNTERS(NODE), NODE
    jnz .L\name\()_hidden
.if \mode == MODE_FILTERED
    read_counter \name
.endif
    cmp HOT(DEADLINE), %rdx
    ja \slow
    check_gap \mode, \slow
.if \mode == MODE_TIMELINE_DEPTH
    mov FRAME_LEVEL(TOP), %eax
    check_level %eax, .L\name\()_too_deep, \slow
.endif
.if WRITES_EVENTS(\mode)
    begin_event FRAME, \slow
    cmp $LONGEST_EXIT_DELTA, %rax
    ja \slow
    lea 1(%rax, %rax), %eax
    put_event %ax, 2
.elseif \mode == MODE_TIMELINE_MIN
    check_short \slow
.else
    mov HOT(LIVE), FRAME
.endif
.L\name\()_shown:
    charge \name, NODE, FRAME, HOT(EXIT_COST)
    sub FRAME_START(TOP), %rdx
    add %rdx, COUNTERS_SUM(NODE)
    cmp COUNTERS_MIN(NODE), %rdx
    jl .L\name\()_extreme
    cmp COUNTERS_MAX(NODE), %rdx
    jg .L\name\()_extreme
.L\name\()_noted:
.elseif \mode == MODE_PAUSED
    mov HOT(CLOCK), %rax
    cmp FRAME_START(TOP), %rax
    jne \slow
    mov HOT(LIVE), FRAME
.endif
    mov FRAME_PREVIOUS(TOP), TOP
.if \mode != MODE_UNTIMED
    mov FRAME_NODE(TOP), %rax
    set_current %rax, FRAME
.endif
.L\name\()_pop:
    mov TOP, HOT(TOP)
.endm

.macro leave_call_cold name, mode, slow
.if \mode == MODE_FILTERED
    read_counter_cold \name
.endif
.if \mode == MODE_TIMELINE_DEPTH
.L\name\()_too_deep:
    movb $1, HOT(HAS_SKIPPED)
    mov HOT(LIVE), FRAME
    jmp .L\name\()_shown
.endif
.if IS_TIMED(\mode)
    charge_cold \name, \mode, \slow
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
.if HAS_TIMELINE(\mode)
    mov HOT(LIVE), FRAME
    add %rax, LIVE_LAST_TICKS(FRAME)
.else
    sub %rax, COUNTERS_SELF(NODE)
    sub %rax, HOT(CLOCK)
.endif
    mov FRAME_PREVIOUS(TOP), TOP
    jmp .L\name\()_pop
.endif
.endm

// Light mode's look-up, as pairs_find: from the key in rax, to the node in rcx.
.macro find_pair name, slow
    mov HOT(MASK), %rcx
    and %rax, %rcx
    add HOT(BUCKETS), %rcx
    mov (%rcx), %rcx
.L\name\()_try:
    test %rcx, %rcx
    jz \slow
    cmp NODE_KEY(%rcx), %rax
    jne .L\name\()_collision
    cmpl $0, NODE_ENTRY + WINDOW_SPAN(%rcx)
    je \slow
.endm

.macro find_pair_cold name
.L\name\()_collision:
    mov NODE_CHAIN(%rcx), %rcx
    jmp .L\name\()_try
.endm

.macro count_pair mode
.if \mode == MODE_PAIRS
    mov NODE_COUNTERS(%rcx), %rax
    incq COUNTERS_CALLS(%rax)
.endif
.endm

.macro in_mode body, slow, mode
    cmp $\mode, %rax
    jne .L\body\()_not\mode
.if \mode == MODE_UNTIMED
    check_samples \body
.endif
    \body \body\mode, \mode
.if \mode == MODE_UNTIMED
    check_samples_cold \body, \slow
.endif
    .p2align 4
.L\body\()_not\mode:
.endm

// Expands the macro `body`, which takes a name and a mode and does not fall through, for each mode.
// Light mode has a body of its own.
.macro in_each_mode body, light_body, slow
    read_mode
    in_mode \body, \slow, MODE_TSC
    in_mode \light_body, \slow, MODE_PAIRS
    in_mode \body, \slow, MODE_UNTIMED
    in_mode \body, \slow, MODE_TIMELINE
    in_mode \body, \slow, MODE_FILTERED
    in_mode \body, \slow, MODE_PAUSED
    in_mode \body, \slow, MODE_TIMELINE_MIN
    in_mode \body, \slow, MODE_TIMELINE_DEPTH
    in_mode \light_body, \slow, MODE_PAIRS_PAUSED
.endm
