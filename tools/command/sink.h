// Where `cprof run` sends a stream: a descriptor, a FIFO or a file, perhaps through a compressor.
//
// The functions that can fail print why.
#ifndef CPROF_COMMAND_SINK_H
#define CPROF_COMMAND_SINK_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct sink {
    char *name;
    int descriptor; // closed on exec
    const char *compressor;
    pid_t compressor_pid;
};

// Whether `output` names a descriptor or a FIFO.
bool sink_is_stream(const char *output);

// The compressor that a name's extension implies, or NULL; and the usual name for a compressor.
const char *sink_compressor_for(const char *output);
const char *sink_usual_name(const char *compressor);

// A descriptor that is named is taken from the program: its standard output then goes to standard
// error. `compressor` may be NULL.
bool sink_open(struct sink *sink, const char *output, const char *compressor);

bool sink_write(const struct sink *sink, const void *bytes, size_t size);
bool sink_close(struct sink *sink);

#endif
