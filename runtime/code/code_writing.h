// Changes loaded code. Signals must be blocked.
#ifndef CPROF_CODE_CODE_WRITING_H
#define CPROF_CODE_CODE_WRITING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whole pages that have been made writable. They stay executable, as other threads may be running.
struct open_code {
    uintptr_t start;
    size_t size; // 0 if the program had made them writable itself
};

// One thread at a time may have a page open. False if the system does not allow it.
bool code_open(struct open_code *open, uintptr_t start, size_t size);
void code_close(const struct open_code *open);

// By whichever way the system allows. Any thread may call.
bool code_write_byte(const uint8_t *at, uint8_t byte);

// Tries it on the runtime's own code, which it leaves as it was.
bool code_is_writable(void);

void code_writing_after_fork(void);

#endif
