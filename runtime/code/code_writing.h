// Changes a byte of loaded code, by whichever way the system allows. Signals must be blocked.
#ifndef CPROF_CODE_CODE_WRITING_H
#define CPROF_CODE_CODE_WRITING_H

#include <stdbool.h>
#include <stdint.h>

// The page stays executable throughout, so other threads may be running it.
bool code_write_byte(const uint8_t *at, uint8_t byte);

// Tries it on the runtime's own code, which it leaves as it was.
bool code_is_writable(void);

void code_writing_after_fork(void);

#endif
