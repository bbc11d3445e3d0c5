// The describer's server. trace_arguments.h has the protocol.
#ifndef CPROF_ARGUMENTS_SERVER_H
#define CPROF_ARGUMENTS_SERVER_H

#include "trace_arguments.h"

#include <sys/types.h>

// Serves the clients of a listening socket. Returns once `program` has ended, and two seconds have
// then passed with no request. It prints nothing, and asks no debuginfod server.
void describer_serve(int listener, const char key[DESCRIBER_KEY_SIZE], pid_t program);

#endif
