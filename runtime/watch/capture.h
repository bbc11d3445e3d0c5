// Records a watched call's values, from the places that its signature gives.
//
// These take no lock and touch no vector register. Each returns whether it made a system call.
#ifndef CPROF_WATCH_CAPTURE_H
#define CPROF_WATCH_CAPTURE_H

#include "runtime/hot/watched_call.h"
#include "runtime/watch/watches.h"

// `registers` are the general ones as the hook found them, in the order of their encoding, or NULL
// where it keeps none.
bool capture_arguments(struct watched_call *call, const struct watch *watch,
                       const struct call *hook, const uintptr_t *registers);

// At an exit hook after which the call returns.
bool capture_result(struct watched_call *call, const struct watch *watch, const struct call *hook,
                    const uintptr_t *registers);

// The key of a value that is unknown.
enum { KEY_OF_UNKNOWN = 0 };

#endif
