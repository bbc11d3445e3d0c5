// Light mode's stubs: generated x86-64 code that counts the calls of one call site, and jumps on.
//
//         mov   key(%rip), %r11          // see stubs_key
//         cmp   %fs:stub_key, %r11
//         jne   slow
//         mov   %fs:stub_counters, %r11  // the thread's table
//         mov   8 * index(%r11), %r11
//         test  %r11, %r11
//         jz    slow
//         incq  (%r11)                   // in the trace
//         jmp   past_hook                // if the callee has one; or else as below
//   slow: call  private_stub_hook        // for a tail jump, the exit hook
//         jmp   target                   // or through a slot
//
// So a stub with no counter leaves the call to the hooks, as if it were not there. Its code never
// changes and is never freed, and leaves the return address and the stack pointer alone. Stubs lie
// in *areas*, which are mapped within a jump's reach of the code that uses them.
#ifndef CPROF_CODE_STUBS_H
#define CPROF_CODE_STUBS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/code/code_writing.h"

// Tables of counters have one of these sizes, in stubs: see stubs_size_class.
enum { SIZE_CLASSES = 3 };
#define STUBS_IN_CLASS(size_class) (UINT32_C(1) << (13 + 3 * (size_class)))

struct stub {
    uintptr_t site;      // the end of the call or jump that it stands for
    uintptr_t target;    // which that named
    uintptr_t slot;      // to jump through in its place, or 0
    uintptr_t past_hook; // in the callee, or 0
    uint32_t index;      // in a thread's table
    bool is_tail, is_in_executable;
    bool keeps_r11;  // for code without hooks in the same module, which may be assembly
    bool keeps_exit; // a tail jump's that is to have no counter, so that the exit hook runs
};

// Where the threads keep their keys and tables, as offsets from the thread pointer.
struct stub_storage {
    int32_t key, counters;
};

// Room for one function's stubs.
struct stub_batch {
    struct stub_area *area;
    uint32_t first, room;
    struct open_code code;
};

// Any thread or signal handler may call those up to the next such line.

// The stub that holds this address, or NULL.
const struct stub *stubs_find(uintptr_t address);

// Whether the address is in an area.
bool stubs_hold(uintptr_t address);

// Stubs count only while a thread's copy equals this, which is never 0 once there is a stub. It is
// the trace's own count of changes, mapped again in each area, so `cprof ctl` changes it too.
uint64_t stubs_key(void);
void stubs_change_key(void);

// Of the table that a thread needs. The key changes when this does.
unsigned stubs_size_class(void);

void stubs_visit(void (*visit)(const struct stub *stub, void *context), void *context);

// Gives libgcc's unwinder a table for each area that it lacks. That takes its lock, and from then
// on so does every exception.
void stubs_register_unwind_tables(void);

// One thread at a time may call the rest, with signals blocked.

// For a new trace, in a forked child too. False if there can be no stubs.
bool stubs_start(struct stub_storage storage);

// Makes room for up to `count` stubs, for code between these two addresses. There may be none.
void stubs_begin(struct stub_batch *batch, uintptr_t start, uintptr_t end, uint32_t count);

// Returns the address of a new stub like this, or 0 if there is no room.
uintptr_t stubs_add(struct stub_batch *batch, struct stub stub);

// The batch then has no room left, and its stubs are the `room` from `first`.
void stubs_end(struct stub_batch *batch);

// The address of a stub like this in a batch that has ended, or 0.
uintptr_t stubs_search(const struct stub_batch *batch, const struct stub *like);

#endif
