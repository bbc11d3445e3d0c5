// The CPROF_* variables, read once. A bad value gets one line on stderr and its default.
#ifndef CPROF_CORE_SETTINGS_H
#define CPROF_CORE_SETTINGS_H

#include <stdint.h>

struct settings {
    unsigned clock; // enum clock_wish
    uint64_t record_budget;
};

extern struct settings settings;

// Also finds the process's run. Signals must be blocked.
void settings_read(void);

// Lets the programs that this one executes find its run.
void settings_export_run(void);

#endif
