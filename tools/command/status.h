// cprof ctl TRACE status.
#ifndef CPROF_COMMAND_STATUS_H
#define CPROF_COMMAND_STATUS_H

#include "runtime/run/members.h"
#include "tools/command/command.h"

// Where and how a process was started. Both are empty if its trace does not say.
struct launch {
    char *host, *command;
};

struct launch launch_read(const struct member *member);
void launch_free(struct launch *launch);

// Returns the exit status.
int write_status(struct writer *out, const struct member *named);

#endif
