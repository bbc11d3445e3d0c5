// The hooks of -finstrument-functions. What they cannot do goes to instrument_functions.c.
//
// cprof_hook_* are the names that link stubs jump to. The compiler's own names are for LD_PRELOAD,
// for libcprof.a, and for modules that were linked without cprof.
#include "hooks/assembly.inc"

    .globl cprof_hook_enter, cprof_hook_exit, __cyg_profile_func_enter, __cyg_profile_func_exit
    .type __cyg_profile_func_enter, %function
    .type __cyg_profile_func_exit, %function
    .set __cyg_profile_func_enter, cprof_hook_enter
    .set __cyg_profile_func_exit, cprof_hook_exit

// Calibration takes the same way here as a program.
    .globl private_enter, private_exit
    .hidden private_enter, private_exit
    stub private_enter, cprof_hook_enter
    stub private_exit, cprof_hook_exit

#if defined(__x86_64__)
#include "hooks/hot_x86_64.inc"

.macro enter_function name, mode
    read_clock \name, \mode
    mov HOT(TOP), TOP
    mov FRAME_NEXT(TOP), FRAME
    test FRAME, FRAME
    jz .Lenter_slowly
    mov %rsi, %rax
    imul call_site_factor(%rip), %rax
    mov %rdi, NODE
    imul function_factor(%rip), NODE
    add (%rsp), %rax
    add NODE, %rax
    add FRAME_CONTEXT_HASH(TOP), %rax
    enter \name, \mode, .Lenter_slowly
    check_watched_entry \mode, NODE, .Lenter_watched
    ret
    read_clock_cold \name, \mode
    enter_cold \name, \mode, .Lenter_slowly
.endm

.macro exit_function name, mode
    read_clock \name, \mode
    mov HOT(TOP), TOP
    mov FRAME_NODE(TOP), NODE
    cmp NODE_FUNCTION(NODE), %rdi
    jne .Lexit_slowly
    mov $-8, %eax
    mov NODE_FRAME_SIZE(NODE), %r10d
    add %eax, %r10d
    cmp (%rsp), %rsi
    cmove %r10d, %eax
    add FRAME_SP(TOP), %eax
    sub %esp, %eax
    sub NODE_EXIT + WINDOW_LOW(NODE), %eax
    cmp NODE_EXIT + WINDOW_SPAN(NODE), %eax
    jae .Lexit_slowly
    check_watched_exit \mode, .Lexit_watched_at_rdx, .Lexit_slowly
    leave_call \name, \mode, .Lexit_slowly
    ret
    read_clock_cold \name, \mode
    leave_call_cold \name, \mode, .Lexit_slowly
.endm

.macro count_function name, mode
    mov %rsi, %rax
    imul call_site_factor(%rip), %rax
    mov %rdi, %rcx
    imul function_factor(%rip), %rcx
    add (%rsp), %rax
    add %rcx, %rax
    find_pair \name, .Lenter_slowly
    count_pair \mode
    check_watched_entry \mode, %rcx, .Lenter_watched_pair
    ret
    find_pair_cold \name
.endm

.macro ignore_exit name, mode
    cmpq $(0), HOT(WATCHED_SP) // clang takes a bare $0 for a macro's parameter
    jne .Lexit_watched
    ret
.endm

    begin_function cprof_hook_enter, 6
    return_if_too_early
    in_each_mode enter_function, count_function, .Lenter_slowly
.Lenter_slowly:
    call_with_registers enter_slowly
.Lenter_watched_pair:
    keep_record
.Lenter_watched:
    call_with_registers enter_watched
    end_function cprof_hook_enter

    begin_function cprof_hook_exit, 6
    return_if_too_early
    in_each_mode exit_function, ignore_exit, .Lexit_slowly
.Lexit_slowly:
    call_with_registers exit_slowly
.Lexit_watched_at_rdx:
    mov %rdx, HOT(EARLY_TICKS)
.Lexit_watched:
    call_with_registers exit_watched
    end_function cprof_hook_exit

#else

// Adds the caller's stack pointer, frame pointer and return address to a hook's two arguments.
.macro go_on_in function
    mov x2, sp
    mov x3, x29
    mov x4, x30
    b \function
.endm

    begin_function cprof_hook_enter
    go_on_in enter_slowly
    end_function cprof_hook_enter

    begin_function cprof_hook_exit
    go_on_in exit_slowly
    end_function cprof_hook_exit

#endif
