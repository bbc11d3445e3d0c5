// A private directory where a run records, until its traces are sent on as a stream.
//
// The functions that can fail print why.
#ifndef CPROF_COMMAND_SPOOL_H
#define CPROF_COMMAND_SPOOL_H

#include "tools/command/sink.h"

// Makes it under TMPDIR, and points CPROF_OUTPUT into it. Returns its path, or NULL.
char *spool_create(void);

// Whether any process is still recording there.
bool spool_is_written(const char *spool);

// Notes the program's `status`, as from waitpid, in the trace of the last image that `pid` ran.
void spool_note_end(const char *spool, pid_t pid, int status);

// Sends the traces and closes `sink`; or leaves an earlier file alone, if nothing was recorded.
bool spool_deliver(const char *spool, struct sink *sink);

// Also frees `spool`.
void spool_remove(char *spool);

#endif
