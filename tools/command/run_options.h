// The options of `cprof run`. Most of them only set a variable for the runtime.
#ifndef CPROF_COMMAND_RUN_OPTIONS_H
#define CPROF_COMMAND_RUN_OPTIONS_H

#include "tools/command/command.h"

struct options {
    struct option_parser parser;
    const char *compressor; // "gzip", "zstd" or NULL
    bool heap, locks;
    bool wants_help;
    char **program; // and its arguments
};

// Sets the variables in this process's environment. Returns false after printing why.
bool run_options_parse(struct options *options, char **arguments);

// Handlers for another command's table. The first sets the variable of `run`'s option of that name.
option_handler run_options_apply, run_options_ask_help;

// A line of --help, without its end.
void run_options_write_row(struct writer *out, const struct option *option);

// The value of a variable in the table; `usual` if it is not set, or bad, of which the runtime
// warns.
uint64_t run_options_number(const char *variable, uint64_t usual);

// Returns the exit status.
int run_options_write_help(void);

// Rewrites each setting's variable in its one usual spelling: "Samples " as "samples", "yes" as
// "1", "4k" as "4000". The rest of this command then compares plain words.
void run_options_respell_variables(void);

// Warns of bad and misspelt variables, for a run in which no runtime will.
void run_options_warn_of_variables(void);

#endif
