// Reads CPROF_* variables. An empty value counts as none, and a privileged program sees none.
// A bad value gets one line on stderr, once for a run. Signals must be blocked.
#ifndef CPROF_SETTINGS_VARIABLES_H
#define CPROF_SETTINGS_VARIABLES_H

#include <stdbool.h>
#include <stdint.h>

bool variables_are_ignored(void);

// NULL if it is not set. The program may overwrite the text later.
const char *variable_text(const char *name);

// The same, even in a privileged program.
const char *variable_untrusted_text(const char *name);

// Says nothing of a value that is not a whole number.
bool variable_is_number(const char *name, uint64_t *number);

void variable_reject(const char *name, const char *expected);

#endif
