// What can be told of a program before it is run.
#ifndef CPROF_COMMAND_PROGRAM_H
#define CPROF_COMMAND_PROGRAM_H

#include <stdbool.h>

bool program_exists(const char *name);

// Whether `path` is the file that execvp would run, or one that an argument names.
bool program_uses(char *const *words, const char *path);

enum program_kind {
    PROGRAM_IS_FOUND = 1 << 0,
    PROGRAM_IS_STATIC = 1 << 1,    // with no dynamic loader
    PROGRAM_IS_FOREIGN = 1 << 2,   // its loader is not that of the runtime's libc, as musl's is not
    PROGRAM_HAS_HOOKS = 1 << 3,    // in its own file, if not in its libraries
    PROGRAM_IS_GO = 1 << 4,        // it exits without libc, so the runtime would not see that
    PROGRAM_IS_PROTECTED = 1 << 5, // it is setuid or unreadable, so this user may not sample it
};

// Of the file that execvp would run; for a script, of its interpreter.
enum program_kind program_kind_of(const char *name);

#endif
