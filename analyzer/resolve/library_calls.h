// The functions without hooks that a light trace counts calls of.
//
// Each has the name in the call. That may be an alias, or the name of an indirect function, whose
// code has another: memcpy and memmove are two functions, though both may run __memmove_avx.
#ifndef CPROF_RESOLVE_LIBRARY_CALLS_H
#define CPROF_RESOLVE_LIBRARY_CALLS_H

#include "analyzer/resolve/resolver.h"

// The function that a library record calls. NONE if it has hooks after all, which count the calls.
uint32_t library_callee(struct resolver *resolver, const struct trace_record *record);

// Whether the place is in a function that other modules can call by its name.
bool library_is_public(const struct resolver *resolver, uint32_t place);

// Whether the place is the start of a PLT entry.
bool library_is_plt(const struct resolver *resolver, uint32_t place);

// Whether a frame at `place`, directly below a call of the library's `function`, is that function's
// own code. It is not if the function has jumped to another that programs know by name.
bool library_runs_at(const struct resolver *resolver, uint32_t function, uint32_t place);

#endif
