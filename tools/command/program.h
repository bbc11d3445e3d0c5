// What can be told of a program before it is run.
#ifndef CPROF_COMMAND_PROGRAM_H
#define CPROF_COMMAND_PROGRAM_H

#include <stdbool.h>

bool program_exists(const char *name);

// Whether `path` is the file that execvp would run, or one that an argument names.
bool program_uses(char *const *words, const char *path);

// Whether the file that execvp would run is ELF with no dynamic loader. False if that is unknown.
bool program_is_static(const char *name);

#endif
