// A subcommand. A new one needs a file that defines it, and a row in main.c's `commands`.
#ifndef CPROF_CLI_COMMAND_H
#define CPROF_CLI_COMMAND_H

#include "analyzer/cli/options.h"

#define COMMAND "cprof-analyze"

enum status { STATUS_SUCCESS, STATUS_FAILURE, STATUS_USAGE, STATUS_GATE_FAILED };

struct command {
    const char *name;                         // the first argument; NULL for the default command
    const char *operands;                     // "[TRACE]..."
    const char *summary;                      // one line
    const char *description;                  // for its own --help; ends with a newline
    const struct option_group *const *groups; // ends with NULL
    const char *const *refused; // options in them that `check` refuses; ends with NULL, or is NULL
    bool writes_packs;          // and so may replace one
    bool is_unlisted;           // in --help: only cprof itself runs it
    size_t settings_size;       // of `options->settings`, which starts zeroed
    void (*free_settings)(void *settings); // what they point to; or NULL

    // Judges the parsed options as a whole. A failure is bad usage.
    bool (*check)(struct options *options, struct error *error);

    // With any status but success, `error` is printed if it is set.
    enum status (*run)(const struct options *options, struct error *error);

    void (*write_more_help)(struct writer *out); // after the options; or NULL
};

// --help, made from the tables of commands, options and formats. `commands` are all of them: the
// default first, and NULL last.
void write_help(struct writer *out, const struct command *command,
                const struct command *const *commands);

#endif
