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

// These leave `*setting` alone unless the value is good. A number is at least 1.
void variable_read_number(const char *name, uint64_t *setting, uint64_t most, const char *expected);
void variable_read_choice(const char *name, unsigned *setting, const char *const *choices,
                          const char *expected);

// Such as 250ns, 10us, 1.5ms or 5s, and at most a day.
void variable_read_duration(const char *name, uint64_t *nanoseconds);

// Whether it is 1.
bool variable_read_switch(const char *name);

#endif
