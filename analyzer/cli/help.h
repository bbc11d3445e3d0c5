// --help, made from the tables of commands, options and formats.
#ifndef CPROF_CLI_HELP_H
#define CPROF_CLI_HELP_H

#include "analyzer/cli/command.h"

// `commands` are all of them: the default first, and NULL last.
void write_help(struct writer *out, const struct command *command,
                const struct command *const *commands);

#endif
