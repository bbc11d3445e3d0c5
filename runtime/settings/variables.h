// Reads CPROF_* variables. A blank value counts as none, and a privileged program sees none.
// A bad value gets one line on stderr, once for a run. Signals must be blocked.
#ifndef CPROF_SETTINGS_VARIABLES_H
#define CPROF_SETTINGS_VARIABLES_H

#include <stdbool.h>
#include <stdint.h>

bool variables_are_ignored(void);

// Each NAME=VALUE of the environment, and then NULL.
char *const *variables_all(void);

// NULL if it is not set. The program may overwrite the text later.
const char *variable_text(const char *name);

// The same, even in a privileged program.
const char *variable_untrusted_text(const char *name);

// Says nothing of a value that is not a whole number.
bool variable_is_number(const char *name, uint64_t *number);

void variable_reject(const char *name, const char *expected);

// `meant` is the value that may have been meant, or NULL.
void variable_reject_misspelt(const char *name, const char *expected, const char *meant);

// For an entry of the environment whose name is no setting's. `prefix` goes before `meant`.
void variable_reject_name(const char *entry, const char *prefix, const char *meant);

#endif
