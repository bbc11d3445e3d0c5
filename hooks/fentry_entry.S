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
#define PUSH 0x68
#define BOUND 0xf2
#define JUMP_VIA_GOT 0x25ff
#define NOP 0x90
#define REX_CALL 0xe840
#define FAR_CALL 0x49 // the first byte of the large code model's call of __fentry__
#define MOLD_PLT_ENTRY 0xbb41
#define CALL 0xe8
#define PADDED_CALL 0xe867
#define END_BRANCH 0xfa1e0ff3

    .globl cprof_hook_fentry, cprof_hook_return, __fentry__, __return__
    .type __fentry__, %function
    .type __return__, %function
    .set __fentry__, cprof_hook_fentry
    .set __return__, cprof_hook_return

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

// Calls `function` with the address of all sixteen registers, in the order of their encoding.
.macro call_with_registers function
    restore_basic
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

// Leaves the key in rax, with the salt of `frame`.
.macro make_key frame
    imul bare_factor(%rip), %rax
    mov 8(%rsp), NODE
    imul call_site_factor(%rip), NODE
    add FRAME_SALT(\frame), %rax
    add NODE, %rax
.endm

.macro enter_bare name, mode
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
.endm

// Leaves the target of the jump at rax in SCRATCH, and its first instruction in rax. The common kinds
// of jump are followed here, as code_jump_target would.
.macro follow_jump slow
    cmpb $JUMP, (%rax)
    jne \slow
    movslq 1(%rax), %rax
    add (%rsp), %rax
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

.macro check_plain_target slow
    cmpb $BOUND, (%rax)
    je \slow
    cmpb $PUSH, (%rax) // an entry that is not bound yet
    je \slow
    cmpw $MOLD_PLT_ENTRY, (%rax)
    je \slow
    cmpb $NOP, (%rax) // these three may start other forms of the hook's call
    je \slow
    cmpw $REX_CALL, (%rax)
    je \slow
    cmpb $FAR_CALL, (%rax)
    je \slow
.endm

.macro set_tail frame
    mov SCRATCH, %rax
    mov %rax, FRAME_TAIL(\frame)
.endm

// As tail_exit_quickly, for the call in TOP and after follow_jump. A function that starts with a call
// is taken to have hooks: no other does, as its stack would not be aligned.
.macro jump_from_call leave, done, slow
    mov FRAME_PREVIOUS(TOP), FRAME
    mov FRAME_SP(TOP), NODE
    cmpw $PADDED_CALL, (%rax)
    je 1f
    cmpb $CALL, (%rax)
    je 1f
    check_plain_target \slow
    cmp FRAME_SP(FRAME), NODE
    je \slow
    mov FRAME_NODE(TOP), NODE
    testb $1, NODE_HIDDEN(NODE)
    jnz \slow
    mov NODE_COUNTERS(NODE), NODE
    testw $RECORD_JUMPS_OUT, RECORD_FLAGS(NODE)
    jz \slow
3:  set_tail TOP
    jmp \leave
1:  mov $1, %eax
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
    mov FRAME_SALT(TOP), %rax
    mov %rax, FRAME_SALT(FRAME)
    set_tail FRAME
    jmp \done
.endm

// The hook returns to a `ret`, or to a tail jump.
.macro exit_bare name, mode
.if \mode != MODE_COUNTING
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
.if \mode != MODE_COUNTING
    read_clock \name, \mode
    mov FRAME_NODE(TOP), NODE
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
.if \mode != MODE_COUNTING
    jump_from_call .L\name\()_leave, .L\name\()_done, .L\name\()_slowly
.L\name\()_in_chain:
    mov (%rsp), %rax
    cmpb $RETURN, (%rax)
    je .L\name\()_leave
    jmp .L\name\()_done
.else
    check_plain_target .L\name\()_slowly
    set_tail TOP
    jmp .L\name\()_leave
.endif
    read_clock_cold \name, \mode
    leave_call_cold \name, \mode
.L\name\()_slowly:
.if \mode != MODE_COUNTING
    restore_more \mode
.endif
    jmp .Lreturn_slowly
.endm

    begin_function cprof_hook_fentry, 6
    return_if_too_early
    save_basic
    in_each_mode enter_bare, .Lfentry_slowly, MODE_COUNTING, MODE_COUNTER
.Lfentry_slowly:
    call_with_registers fentry_slowly
    end_function cprof_hook_fentry

    begin_function cprof_hook_return, 6
    return_if_too_early
    mov TLS, -24(%rsp) // free at an entry, but here it may hold a tail jump's target
    save_basic
    in_each_mode exit_bare, .Lreturn_slowly, MODE_COUNTING, MODE_COUNTER
.Lreturn_slowly:
    mov -24(%rsp), TLS
    call_with_registers return_slowly
    end_function cprof_hook_return

// For calibration: an empty function, instrumented as a program's would be.
    stub private_fentry, cprof_hook_fentry
    stub private_return, cprof_hook_return

    .globl private_bare_function
    .hidden private_bare_function
    begin_function private_bare_function
    call private_fentry
    call private_return
    ret
    end_function private_bare_function

#endif
