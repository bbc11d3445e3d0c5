#include "analyzer/cli/commands.h"

const struct command *const commands[] = {&report_command, NULL};
