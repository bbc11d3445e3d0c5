// What can be told of a program before it is run.
#ifndef CPROF_COMMAND_PROGRAM_H
#define CPROF_COMMAND_PROGRAM_H

#include <stdbool.h>

// Whether the file that execvp would run is ELF with no dynamic loader. False if that is unknown.
bool program_is_static(const char *name);

#endif
