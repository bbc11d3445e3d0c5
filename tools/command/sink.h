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
    bool is_new_file, is_taken; // a file's name was free, or is still that of an earlier file
};

// Whether `output` names a descriptor or a FIFO.
bool sink_is_stream(const char *output);

// A descriptor that is named is taken from the program: its standard output then goes to standard
// error. `compressor` may be NULL.
bool sink_open(struct sink *sink, const char *output, const char *compressor);

// One of these follows. Only the first moves an earlier file aside, and needs sink_close.
bool sink_begin(struct sink *sink);
void sink_abandon(struct sink *sink);

bool sink_write(const struct sink *sink, const void *bytes, size_t size);
bool sink_close(struct sink *sink);

#endif
