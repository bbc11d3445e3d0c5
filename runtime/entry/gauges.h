// The program's marks and counters. Any thread or signal handler may call.
#ifndef CPROF_ENTRY_GAUGES_H
#define CPROF_ENTRY_GAUGES_H

#include "trace_format.h"

// `kind` is a mark's or a counter's. Nothing is noted while paused.
void gauges_note(enum trace_name_kind kind, const char *text, int64_t value);

#endif
