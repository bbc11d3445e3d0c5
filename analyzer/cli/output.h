// Where the report goes. A regular file is replaced only once its successor is whole.
// One output may be open at a time.
#ifndef CPROF_CLI_OUTPUT_H
#define CPROF_CLI_OUTPUT_H

#include "analyzer/base/error.h"
#include "analyzer/base/writer.h"

struct output {
    struct writer writer;
    const char *name; // for messages
    char *replaced;   // the file that the temporary one will become, or NULL
    bool is_standard;
};

// A NULL path means standard output.
bool output_open(struct output *output, const char *path, struct error *error);

// A reader that closed its pipe early is not an error.
bool output_close(struct output *output, struct error *error);

// Removes the temporary file, if there is one. A signal handler may call this.
void output_abandon(void);

// Whether two descriptors lead to the same file, pipe or terminal.
bool is_same_destination(int one, int other);

// Whether it leads to a terminal that understands escape sequences.
bool is_capable_terminal(int descriptor);

#endif
