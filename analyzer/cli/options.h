// The command line. One table drives both parsing and --help.
#ifndef CPROF_CLI_OPTIONS_H
#define CPROF_CLI_OPTIONS_H

#include "analyzer/base/error.h"
#include "analyzer/export/format.h"

// Strings point into the arguments.
struct options {
    ARRAY(const char *) traces;
    ARRAY(const char *) symbol_directories;
    const struct format *format;
    const char *output; // NULL for standard output
    struct export_options export;
    bool wants_help, wants_version;
};

// `arguments` ends with NULL, and lacks the command's name. A failure is bad usage.
// In either case the caller frees the options.
bool options_parse(struct options *options, char *const *arguments, struct error *error);

void options_free(struct options *options);
void options_write_help(struct writer *out);

#endif
