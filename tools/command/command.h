// What the subcommands of `cprof` share.
#ifndef CPROF_COMMAND_COMMAND_H
#define CPROF_COMMAND_COMMAND_H

#include "analyzer/base/option_parser.h"
#include "analyzer/base/writer.h"

#define HELP_OPTION(handler)                                                                       \
    {                                                                                              \
        "help", 'h', NULL, handler, 0, "show this help"                                            \
    }

enum status {
    STATUS_SUCCESS,
    STATUS_FAILURE,
    STATUS_USAGE,
    // As env and the shells use them, to stand apart from a program's own.
    STATUS_RUN_FAILED = 125,
    STATUS_CANNOT_EXECUTE,
    STATUS_NOT_FOUND,
};

// Each takes the arguments after its name, which end with NULL, and returns the exit status.
int command_run(char **arguments);
int command_attach(char **arguments);
int command_ctl(char **arguments);

// Prints a line on standard error, with nothing in it that could drive a terminal. Returns
// `status`.
int complain(enum status status, const char *format, ...) PRINTF_LIKE(2, 3);

// Flushes standard output, and returns the exit status.
int finish_output(struct writer *out);

// For the commands that take no other option, and any other word as an operand.
bool asks_for_help(const char *word);

// Closes every descriptor but `kept`, which may be -1.
void close_all_but(int kept);

// Where this program is, without a final slash. The caller frees it.
char *own_directory(void);

#endif
