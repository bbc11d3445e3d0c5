// Asks the describer of `cprof run --watch` for signatures, as the runtime cannot read DWARF.
//
// One thread at a time may call, with signals blocked.
#ifndef CPROF_WATCH_DESCRIBER_CLIENT_H
#define CPROF_WATCH_DESCRIBER_CLIENT_H

#include "runtime/code/modules.h"
#include "runtime/os/memory.h"
#include "trace_arguments.h"

// Returns whether there was an answer. If it is a sound signature, `*signature` gets a copy in
// `arena`. Once the describer has failed to answer in time, it is not asked again.
bool describer_ask(const struct module *module, uint64_t function, struct arena *arena,
                   const struct trace_signature **signature);

// Closes the connection, which the program must not find among its descriptors.
void describer_hang_up(void);

#endif
