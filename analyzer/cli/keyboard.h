// Waiting, while single keys are read from the terminal.
#ifndef CPROF_CLI_KEYBOARD_H
#define CPROF_CLI_KEYBOARD_H

#include <stdbool.h>
#include <stdint.h>

enum { KEY_NONE = 0, KEY_QUIT = 'q' };

// From here on SIGHUP, SIGINT and SIGTERM count as KEY_QUIT. Keys are read only if they are
// `wanted`, and standard input is a terminal with this process in its foreground.
void keyboard_open(bool wanted);
void keyboard_close(void);

// Returns the first key, or KEY_NONE once the time is up.
int keyboard_wait(int64_t nanoseconds);

#endif
