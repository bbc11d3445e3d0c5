// The hooks of gcc's -mfentry -minstrument-return=call, on x86-64. They run before a function's
// prologue and after its epilogue, where every argument and result is live, so they keep every
// register that can hold one. What they cannot do goes to fentry.c.
//
// The hook's return address is at 0(%rsp), and the function's at 8(%rsp).
#include "hooks/assembly.inc"

#if defined(__x86_64__)
#include "hooks/hot_x86_64.inc"

#define RETURN 0xc3
#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define JUMP_TO_RAX 0xe0ff
#define JUMP_TO_RDX 0xe2ff
#define JUMP_VIA_RAX 0x20ff
#define JUMP_VIA_RAX_PLUS 0x60ff
#define JUMP_VIA_GOT 0x25ff
#define CALL 0xe8
#define PADDED_CALL 0xe867
#define END_BRANCH 0xfa1e0ff3

    .globl cprof_hook_fentry, cprof_hook_return, __fentry__, __return__
    .type __fentry__, %function
    .type __return__, %function
    .set __fentry__, cprof_hook_fentry
    .set __return__, cprof_hook_return

// While a chain of tail calls ends: what it jumps to, and the node of the call that does.
#define TARGET -72(%rsp)
#define JUMPER -80(%rsp)
#define ENDED -88(%rsp) // the frame that is being left

// Registers wait in the red zone, which signal handlers leave alone.
.macro save_basic
    mov %rax, -8(%rsp)
    mov TOP, -16(%rsp)
.endm

.macro restore_basic
    mov -8(%rsp), %rax
    mov -16(%rsp), TOP
.endm

.macro save_more mode
    mov NODE, -32(%rsp)
    mov FRAME, -40(%rsp)
.if IS_TIMED(\mode)
    mov %rdx, -48(%rsp)
.endif
.if WRITES_EVENTS(\mode)
    mov %r10, -56(%rsp)
.endif
.endm

.macro restore_more mode
    mov -32(%rsp), NODE
    mov -40(%rsp), FRAME
.if IS_TIMED(\mode)
    mov -48(%rsp), %rdx
.endif
.if WRITES_EVENTS(\mode)
    mov -56(%rsp), %r10
.endif
.endm

// Leaves the key in rax, with the context hash of `frame`.
.macro make_key frame
    imul fentry_factor(%rip), %rax
    mov 8(%rsp), NODE
    imul call_site_factor(%rip), NODE
    add FRAME_CONTEXT_HASH(\frame), %rax
    add NODE, %rax
.endm

.macro enter_fentry name, mode
    save_more \mode
    read_clock \name, \mode
    mov HOT(TOP), TOP
    mov FRAME_NEXT(TOP), FRAME
    test FRAME, FRAME
    jz .L\name\()_slowly
    mov (%rsp), %rax
    mov %rax, NODE
    sub FRAME_TAIL(FRAME), NODE
    cmp $LONGEST_ENTRY, NODE
    jbe .L\name\()_tail
    make_key TOP
    enter \name, \mode, .L\name\()_slowly
.L\name\()_done:
    check_watched_entry \mode, NODE, .L\name\()_watched
    restore_more \mode
    restore_basic
    ret

    // FRAME has the context of the call that jumped here, whether or not that is still open.
.L\name\()_tail:
    make_key FRAME
    add $KEY_OF_TAIL_CALL, %rax
    enter \name\()_tail, \mode, .L\name\()_slowly, 1
    movq $0, FRAME_TAIL(FRAME)
    jmp .L\name\()_done
    read_clock_cold \name, \mode
    enter_cold \name, \mode, .L\name\()_slowly
    enter_cold \name\()_tail, \mode, .L\name\()_slowly, 1
.L\name\()_slowly:
    restore_more \mode
    jmp .Lfentry_slowly
.if HAS_TIMELINE(\mode)
.L\name\()_watched:
    restore_more \mode
    jmp .Lfentry_watched
.endif
.endm

// Leaves the target of the jump at rax in SCRATCH, and its first instruction in rax. The common kinds
// of jump are followed here, as code_jump_target would.
.macro follow_jump slow
    cmpb $JUMP, (%rax)
    je 5f
    cmpb $SHORT_JUMP, (%rax)
    je 4f
    cmpw $JUMP_TO_RAX, (%rax)
    jne \slow
    mov -8(%rsp), %rax
    jmp 1f
4:  movsbq 1(%rax), %rax
    sub $3, %rax
    jmp 6f
5:  movslq 1(%rax), %rax
6:  add (%rsp), %rax
    add $5, %rax
1:  mov %rax, SCRATCH
    cmpl $END_BRANCH, (%rax)
    jne 2f
    add $4, %rax
2:  cmpw $JUMP_VIA_GOT, (%rax)
    jne 3f
    mov %rax, SCRATCH
    movslq 2(%rax), %rax
    add SCRATCH, %rax
    mov 6(%rax), %rax
    jmp 1b
3:
.endm

.macro if_starts_with_call label
    cmpw $PADDED_CALL, (%rax)
    je \label
    cmpb $CALL, (%rax)
    je \label
.endm

// Leaves the entry of hot.known_targets for the target in rax.
.macro look_up_target
    mov SCRATCH, %rax
    shr $KNOWN_TARGET_SHIFT, %eax
    and $KNOWN_TARGETS - 1, %eax
    shl $3, %eax
    add HOT(KNOWN_TARGETS), %rax
    mov (%rax), %rax
.endm

.macro check_plain_target slow
    look_up_target
    cmp SCRATCH, %rax
    jne \slow
.endm

.macro set_tail frame
    mov SCRATCH, %rax
    mov %rax, FRAME_TAIL(\frame)
.endm

// As tail_exit_quickly, for the call in TOP and after follow_jump.
.macro jump_from_call leave, out, done, slow
    mov FRAME_PREVIOUS(TOP), FRAME
    mov FRAME_SP(TOP), NODE
    if_starts_with_call 1f // throttling may have taken it out
5:  check_plain_target \slow
    jmp \out
3:  set_tail TOP
    jmp \leave
1:  look_up_target
    not %rax
    cmp SCRATCH, %rax
    jne 5b
    mov $1, %eax
    cmp FRAME_SP(FRAME), NODE
    jne 2f
    add FRAME_JUMPS(FRAME), %al
    cmp $LONGEST_CHAIN, %al
    jae 3b
2:  mov FRAME_NEXT(TOP), FRAME
    test FRAME, FRAME
    jz \slow
    cmp FRAME_SP(FRAME), NODE // as is_announced
    jne 4f
    mov SCRATCH, NODE
    cmp FRAME_TAIL(FRAME), NODE
    je \done
4:  mov %al, FRAME_JUMPS(TOP)
    movq $0, FRAME_SP(FRAME)
    mov FRAME_NODE(TOP), %rax
    mov %rax, FRAME_NODE(FRAME)
    mov FRAME_CONTEXT_HASH(TOP), %rax
    mov %rax, FRAME_CONTEXT_HASH(FRAME)
    set_tail FRAME
    jmp \done
.endm

// Ends the call in TOP, which jumps to code without hooks, and the rest of its chain.
.macro jump_out name, mode, done, slow
    mov SCRATCH, %rax
    mov %rax, TARGET
    mov FRAME_NODE(TOP), %rax
    mov %rax, JUMPER
1:  check_watched_exit \mode, \slow, \slow
    mov FRAME_NODE(TOP), NODE
    testb $1, NODE_HIDDEN(NODE)
    jnz \slow
    mov NODE_COUNTERS(NODE), %rax
    testw $RECORD_JUMPS_OUT, RECORD_FLAGS(%rax)
    jz \slow
    mov TOP, ENDED
    read_clock \name, \mode
    leave_call \name, \mode, \slow
    mov ENDED, FRAME // as note_jump
    mov FRAME_NEXT(FRAME), %rax
    mov JUMPER, NODE
    cmp FRAME_NODE(FRAME), NODE
    je 2f
    movq $0, FRAME_TAIL(%rax)
    mov NODE, FRAME_NODE(FRAME)
    mov NODE_CONTEXT_HASH(NODE), %rax
    mov %rax, FRAME_CONTEXT_HASH(FRAME)
2:  mov TARGET, %rax
    mov %rax, FRAME_TAIL(FRAME)
    lea 8(%rsp), %rax
    cmp FRAME_SP(TOP), %rax
    jne \done
    jmp 1b
    read_clock_cold \name, \mode
    leave_call_cold \name, \mode, \slow
.endm

// The hook returns to a `ret`, or to a tail jump.
.macro exit_fentry name, mode
.if \mode != MODE_UNTIMED
    save_more \mode
.endif
    mov HOT(TOP), TOP
    lea 8(%rsp), %rax
    cmp FRAME_SP(TOP), %rax
    jne .L\name\()_slowly
    mov (%rsp), %rax
    cmpb $RETURN, (%rax)
    jne .L\name\()_jump
.L\name\()_leave:
.if \mode != MODE_UNTIMED
    read_clock \name, \mode
    mov FRAME_NODE(TOP), NODE
    check_watched_exit \mode, .L\name\()_watched, .L\name\()_slowly
    leave_call \name, \mode, .L\name\()_slowly
    lea 8(%rsp), %rax
    cmp FRAME_SP(TOP), %rax
    je .L\name\()_in_chain
.L\name\()_done:
    restore_more \mode
.else
    leave_call \name, \mode
.endif
    mov -24(%rsp), TLS
    restore_basic
    ret
.L\name\()_jump:
    follow_jump .L\name\()_slowly
.if \mode != MODE_UNTIMED
    jump_from_call .L\name\()_leave, .L\name\()_out, .L\name\()_done, .L\name\()_slowly
.L\name\()_out:
    jump_out \name\()_out, \mode, .L\name\()_done, .L\name\()_slowly
.L\name\()_in_chain:
    mov (%rsp), %rax
    cmpb $RETURN, (%rax)
    je .L\name\()_leave
    jmp .L\name\()_done
.else
    if_starts_with_call 1f
    check_plain_target .L\name\()_slowly
1:  set_tail TOP
    jmp .L\name\()_leave
.endif
    read_clock_cold \name, \mode
    leave_call_cold \name, \mode, .L\name\()_slowly
.if HAS_TIMELINE(\mode)
.L\name\()_watched:
    mov %rdx, HOT(EARLY_TICKS)
    restore_more \mode
    jmp .Lreturn_watched
.endif
.L\name\()_slowly:
.if \mode != MODE_UNTIMED
    restore_more \mode
.endif
    jmp .Lreturn_slowly
.endm

.macro count_fentry name, mode
    mov (%rsp), %rax
    imul fentry_factor(%rip), %rax
    mov 8(%rsp), %rcx
    imul call_site_factor(%rip), %rcx
    add %rcx, %rax
    find_pair \name, .Lfentry_slowly
    count_pair \mode
    check_watched_entry \mode, %rcx, .Lfentry_watched_pair
    restore_basic
    ret
    find_pair_cold \name
.endm

// As pairs_jump_quickly, for the common kinds of jump.
.macro count_jump name, mode
    mov (%rsp), %rcx
    cmpq $0, HOT(WATCHED_SP)
    jne .L\name\()_watching
.L\name\()_not_watched:
    mov -8(%rsp), %rax
    cmpw $JUMP_TO_RAX, (%rcx)
    jne .L\name\()_not_to_rax
.L\name\()_has_target:
    imul function_factor(%rip), %rax
    lea KEY_OF_TAIL_CALL(%rax, %rcx), %rax
    mov 8(%rsp), %rcx
    imul call_site_factor(%rip), %rcx
    add %rcx, %rax
    find_pair \name, .Lreturn_slowly
    count_pair \mode
.if \mode == MODE_PAIRS
    mov NODE_COUNTED_TWICE(%rcx), %rax
    decq (%rax)
.endif
.L\name\()_done:
    mov -24(%rsp), TLS
    restore_basic
    ret
.L\name\()_not_to_rax:
    cmpb $JUMP, (%rcx)
    je 1f
    cmpb $RETURN, (%rcx)
    je .L\name\()_done
    cmpw $JUMP_TO_RDX, (%rcx)
    cmove %rdx, %rax
    je .L\name\()_has_target
    cmpw $JUMP_VIA_RAX, (%rcx)
    je 2f
    cmpw $JUMP_VIA_RAX_PLUS, (%rcx)
    jne .Lreturn_slowly
    movsbq 2(%rcx), %rax
    add -8(%rsp), %rax
2:  mov (%rax), %rax
    jmp .L\name\()_has_target
1:  movslq 1(%rcx), %rax
    lea 5(%rax, %rcx), %rax
    jmp .L\name\()_has_target
.L\name\()_watching:
    lea 8(%rsp), %rax
    cmp HOT(WATCHED_SP), %rax
    jae .Lreturn_watched
    cmpb $RETURN, (%rcx)
    jne .L\name\()_not_watched
    jmp .Lreturn_watched
    find_pair_cold \name
.endm

    begin_function cprof_hook_fentry, 6
    return_if_too_early
    save_basic
    in_each_mode enter_fentry, count_fentry, .Lfentry_slowly
.Lfentry_slowly:
    restore_basic
    call_with_registers fentry_slowly
.Lfentry_watched_pair:
    keep_record
.Lfentry_watched:
    restore_basic
    call_with_registers fentry_watched
    end_function cprof_hook_fentry

    begin_function cprof_hook_return, 6
    return_if_too_early
    mov TLS, -24(%rsp) // free at an entry, but here it may hold a tail jump's target
    save_basic
    in_each_mode exit_fentry, count_jump, .Lreturn_slowly
.Lreturn_slowly:
    mov -24(%rsp), TLS
    restore_basic
    call_with_registers return_slowly
.Lreturn_watched:
    mov -24(%rsp), TLS
    restore_basic
    call_with_registers return_watched
    end_function cprof_hook_return

// A stub of light mode's calls this when it has no counter: see runtime/code/stubs.h.
    .globl private_stub_hook
    .hidden private_stub_hook
    begin_function private_stub_hook
    call_with_registers stub_slowly
    end_function private_stub_hook

// For calibration: an empty function, instrumented as a program's would be.
    stub private_fentry, cprof_hook_fentry
    stub private_return, cprof_hook_return

    .globl private_fentry_function
    .hidden private_fentry_function
    begin_function private_fentry_function
    call private_fentry
    call private_return
    ret
    end_function private_fentry_function

#endif
