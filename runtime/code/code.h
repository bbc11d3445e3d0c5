// Reads and patches the program's machine code. Only x86-64 code is understood.
//
// Reading takes no lock and is safe in a signal handler. A patch here changes a single byte, so
// other threads may be running the code: they see the old instruction or the new, both whole.
#ifndef CPROF_CODE_CODE_H
#define CPROF_CODE_CODE_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/os/attributes.h"

// runtime/text.ld gathers the code of the runtime's own work between these.
extern HIDDEN const char runtime_code_start[];
extern HIDDEN const char runtime_own_work_end[];

bool code_is_runtime(uintptr_t address);

// Whether the function that starts here is the runtime's, or a link stub's.
bool code_is_profiler(uintptr_t function);

// Whether it is in one of the compilers' hooks, or in a function of cprof.h.
bool code_is_interface(uintptr_t address);

// Whether it is anywhere else in the runtime. A program can call only a wrapper there.
bool code_is_wrapper(uintptr_t address);

// The address that the jump at `address` names; 0 if it is no jump. `registers` are the general
// ones, in the order of their encoding.
uintptr_t code_read_jump(uintptr_t address, const uintptr_t registers[16]);

// The next three read code that may not be there. Ask only about a call or jump that is about to be
// made, or about an address that is known to be in a module's code.

// If the code here only jumps through a slot, as a PLT entry or a link stub does: the slot; or 0.
uintptr_t code_jump_slot(uintptr_t address);

// Whether such code does more, so that a jump through its slot from elsewhere is not the same.
bool code_prepares_jump(uintptr_t address);

// What a PLT entry's slot holds; or a value for code_is_unbound.
uintptr_t code_read_slot(uintptr_t slot);

// These two are only for a call or jump that is about to be made.

// Where the thunk of gcc's that starts here jumps; 0 if there is none.
uintptr_t code_thunk_target(uintptr_t address);

// The return address of the __fentry__ call that starts this function, or 0 if none does.
uintptr_t code_fentry_site(uintptr_t function);

// Where the instruction at `address` jumps to, through any PLT or thunk; 0 if it is no jump.
// Only the next four can read the result.
uintptr_t code_jump_target(uintptr_t address, const uintptr_t registers[16]);

// Whether that jump, which is about to be made, leads to a function that calls this runtime's
// __fentry__. False through a PLT entry that is not bound yet, and once the call has been removed.
// It makes no system call, and reads only what is about to run.
bool code_is_hooked(uintptr_t target);

// Whether it goes through a PLT entry that the loader had yet to bind.
bool code_is_unbound(uintptr_t target);

// Where such a jump leads by now: `target` again if the entry is still not bound, or 0 if it is
// gone.
uintptr_t code_bound_target(uintptr_t target);

// Whether that jump leads to the function whose __fentry__ call returns to `hook_site`.
bool code_leads_to(uintptr_t target, uintptr_t hook_site);

// Whether `pop %r10` follows the __fentry__ call that returns to `hook_site`.
bool code_pops_static_chain(uintptr_t hook_site);

// The function that a direct call which returns to this address leads to; 0 if there is none.
uintptr_t code_called_before(uintptr_t return_address);

// Where a PLT entry at `address` leads. Any other address is returned as it is.
uintptr_t code_behind_plt(uintptr_t address);

// Whether the __return__ call that returns to `hook_site` may be a thunk's. gcc gives a thunk that
// only adjusts `this` and jumps no __fentry__ call.
bool code_ends_thunk(uintptr_t hook_site);

// Whether a call of one of the runtime's hooks returns to `hook_site`.
bool code_calls_hook(uintptr_t hook_site);

// These return false if code cannot be written. Signals must be blocked.
bool code_remove_hook_call(uintptr_t hook_site);
bool code_remove_hook_jumps(uintptr_t function, const uint8_t *frame_tables);

#endif
