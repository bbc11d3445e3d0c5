// Linked into every module that names -lcprof, by the linker script libcprof.so.
//
// glibc has empty hooks of its own, which win when -lcprof stands before the objects, under -flto,
// or in a plugin. Hidden definitions in the module itself always win; weak ones allow a repeated
// -lcprof.
#include "hooks/assembly.inc"

    .weak __cyg_profile_func_enter, __cyg_profile_func_exit
    .hidden __cyg_profile_func_enter, __cyg_profile_func_exit
    stub __cyg_profile_func_enter, cprof_hook_enter
    stub __cyg_profile_func_exit, cprof_hook_exit

#if defined(__x86_64__)
    .weak __fentry__, __return__
    .hidden __fentry__, __return__
    stub __fentry__, cprof_hook_fentry
    stub __return__, cprof_hook_return
#endif

// The module's first constructor.
    stub cprof_note_load, cprof_hook_load

    begin_function cprof_start_module
#if defined(__x86_64__)
    lea cprof_note_load(%rip), %rdi
    jmp cprof_note_load
#else
    adr x0, cprof_note_load
    b cprof_note_load
#endif
    end_function cprof_start_module

    .section .init_array.00000, "aw", %init_array
    .p2align 3
    .quad cprof_start_module

// The module's last destructor. A host that does not link cprof calls libc's own dlclose.
    stub cprof_note_unload, cprof_hook_unload

    .section .fini_array.00000, "aw", %fini_array
    .p2align 3
    .quad cprof_note_unload
