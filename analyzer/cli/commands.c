#include "analyzer/cli/command.h"

extern const struct command diff_command, pack_command, top_command;

const struct command *const commands[] = {&report_command, &diff_command, &pack_command,
                                          &top_command, NULL};
