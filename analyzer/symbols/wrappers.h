// Wrappers: functions that a library or the compiler makes only to run a piece of the user's code,
// such as std::function's invoker for a lambda, or an OpenMP region's outlined function.
#ifndef CPROF_SYMBOLS_WRAPPERS_H
#define CPROF_SYMBOLS_WRAPPERS_H

#include "analyzer/symbols/symbols.h"

struct wrapped_code {
    const char *name; // for the wrapper: "main::{lambda()#1} [std::thread]"
    struct source_line source;
};

// False if the function, which the binary defines, is no wrapper.
bool binary_wrapped_code(struct binary *binary, const struct symbol *function,
                         struct wrapped_code *code);

#endif
