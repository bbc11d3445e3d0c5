// The named ranges of generated code. Where they overlap, the newest counts.
#ifndef CPROF_CODE_RANGES_H
#define CPROF_CODE_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_RANGES = 4000000 };

// The id of the name of the range that holds `address`, or 0. Any thread or signal handler may
// call, at any time.
uint32_t ranges_name_at(uintptr_t address);

// Whether any has ever been added.
bool ranges_are_used(void);

// Signals must be blocked. A range is known by its start, and replaces another with the same.
void ranges_add(uintptr_t start, size_t size, uint32_t name);
void ranges_move(uintptr_t from, uintptr_t to);
void ranges_remove(uintptr_t start);

void ranges_after_fork(void);

#endif
