// What only light mode's hooks report. Entries go through dispatch.h, as in every mode.
//
// A stub (see stubs.h) counts most calls, in place of a hook. It finds its counter through a table
// of the thread's, so a thread pays only for the sites that it uses. A stub first compares a word
// of the trace with the thread's copy. That catches a new thread, overwritten thread-local storage
// and a pause from outside. Without that check duktape runs about 6% faster, and with no counting
// at all about 10%; denser counters gain nothing.
//
// A forked child has a trace from its first counted call, which may be that of exec.
//
// Any thread or signal handler may call these. They keep errno and the vector registers.
#ifndef CPROF_ENTRY_LIGHT_H
#define CPROF_ENTRY_LIGHT_H

#include "runtime/hot/hot_state.h"

// An exit hook is about to return to a jump that names `target`; or with 0, to something else.
void light_jump(const struct call *call, uintptr_t target);

// The stub that holds this address found no counter.
void light_stub(uintptr_t address);

#endif
