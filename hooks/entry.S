// The library's own hooks, for LD_PRELOAD, for libcprof.a and for modules linked without cprof.
#include "hooks/assembly.inc"

    .globl __cyg_profile_func_enter, __cyg_profile_func_exit
    hook __cyg_profile_func_enter, cprof_hook_enter
    hook __cyg_profile_func_exit, cprof_hook_exit

    .globl private_enter, private_exit
    .hidden private_enter, private_exit
    hook private_enter, cprof_hook_enter
    hook private_exit, cprof_hook_exit
