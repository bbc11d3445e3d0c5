// --help, made from the tables of commands, options and formats.
#ifndef CPROF_CLI_HELP_H
#define CPROF_CLI_HELP_H

#include "analyzer/cli/command.h"

void write_help(struct writer *out, const struct command *command);
void write_format_help(struct writer *out);

#endif
