// Sends the trace to the output pipe as frames: each time, the parts that have changed.
//
// Callers hold the store's lock. Functions return 0 or a negative error.
#ifndef CPROF_STORE_STREAM_H
#define CPROF_STORE_STREAM_H

#include <stdbool.h>

// For a new trace.
void stream_start(void);

// Unless it `waits`, gives -EAGAIN when the pipe is full, and goes on from there the next time;
// but what `is_last` starts again. After any other error, nothing more is sent.
int stream_send(bool is_last, bool waits);

#endif
