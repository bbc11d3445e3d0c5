// Where the report goes. A regular file is replaced only if it is empty or cprof's own output, and
// only once its successor is whole. A command has one output.
#ifndef CPROF_CLI_OUTPUT_H
#define CPROF_CLI_OUTPUT_H

#include "analyzer/base/error.h"
#include "analyzer/export/format.h"

#include <sys/types.h>

struct output {
    struct writer writer;
    const char *name;          // for messages
    char *replaced;            // the file that the temporary one will become, or NULL
    bool is_inherited;         // its descriptor is one that the command was started with
    bool started_empty;        // and is a regular file
    struct export_notes notes; // printed once it is whole
};

// Says what the output will be. `format` is a name from `formats`, or NULL.
void output_expect(const char *format, bool is_pack);

// Refuses a trace, a pack or a disk at `path`, before any work is done. Closing also refuses to
// replace a file that is not cprof's own output.
bool output_check(const char *path, struct error *error);

// A new file will be for its owner alone, and an old one will keep no permission beyond `most`.
void output_make_private(mode_t most);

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
