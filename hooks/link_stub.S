// Linked into every module that names -lcprof, by the linker script libcprof.so.
//
// glibc has empty hooks of its own, which win when -lcprof stands before the objects, under -flto,
// or in a plugin. Hidden definitions in the module itself always win; weak ones allow a repeated
// -lcprof.
#include "hooks/assembly.inc"

    .weak __cyg_profile_func_enter, __cyg_profile_func_exit
    .hidden __cyg_profile_func_enter, __cyg_profile_func_exit
    hook __cyg_profile_func_enter, cprof_hook_enter
    hook __cyg_profile_func_exit, cprof_hook_exit

// The module's last destructor. A host that does not link cprof calls libc's own dlclose.
    begin_function cprof_note_unload
    jump_to_library cprof_hook_unload
    end_function cprof_note_unload

    .section .fini_array.00000, "aw", %fini_array
    .p2align 3
    .quad cprof_note_unload
