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
//     on: jmp   destination
//   slow: call  private_stub_hook
//         jmp   on
//
// A stub never changes and is never freed. It leaves the return address alone, and has no unwind
// table. Stubs lie in *areas*, which are mapped within a jump's reach of the code that uses them.
#ifndef CPROF_CODE_STUBS_H
#define CPROF_CODE_STUBS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/code/code_writing.h"

// Tables of counters have one of these sizes, in stubs: see stubs_size_class.
enum { SIZE_CLASSES = 3 };
#define STUBS_IN_CLASS(size_class) (UINT32_C(1) << (13 + 3 * (size_class)))

enum stub_kind {
    STUB_PAST_HOOK,  // to a function with gcc's hooks, whose entry hook it leaves out
    STUB_TO_LIBRARY, // through `slot`, or if that is 0, through the PLT entry at `target`
    // The same for a tail jump that may prove to lead to a function with hooks. Until it is known
    // not to, the stub has no counter, and runs the exit hook in place of its own.
    STUB_TO_UNBOUND,
    // To code without hooks in the same module. That may be assembly which expects r11 to be kept.
    STUB_TO_CODE,
};

struct stub {
    uintptr_t site;   // the end of the call or jump that it stands for
    uintptr_t target; // which that named
    uintptr_t slot;
    uint32_t index; // in a thread's table
    uint8_t kind;
    bool is_tail, is_in_executable;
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

// Any thread or signal handler may call the next five.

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

// Calls `visit` with each stub's index that belongs to a library.
void stubs_visit_libraries(void (*visit)(uint32_t index, void *context), void *context);

// One thread at a time may call the rest, with signals blocked.

// For a new trace, in a forked child too. False if there can be no stubs.
bool stubs_start(struct stub_storage storage);

// Makes room for up to `count` stubs, for code between these two addresses. There may be none.
void stubs_begin(struct stub_batch *batch, uintptr_t start, uintptr_t end, uint32_t count);

// Returns the address of a new stub like `stub`, or 0 if there is no room. `hook_site` is where one
// of kind STUB_PAST_HOOK leads.
uintptr_t stubs_add(struct stub_batch *batch, struct stub stub, uintptr_t hook_site);

// The batch then has no room left, and its stubs are the `room` from `first`.
void stubs_end(struct stub_batch *batch);

// The address of the stub for this site in a batch that has ended, or 0.
uintptr_t stubs_search(const struct stub_batch *batch, uintptr_t site);

#endif
