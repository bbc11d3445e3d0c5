// The names that a program gives through cprof.h. Each is kept once, and never moves.
#ifndef CPROF_CODE_NAMES_H
#define CPROF_CODE_NAMES_H

#include "trace_format.h"

enum {
    LONGEST_NAME = 1024, // bytes; the rest is cut off
    MOST_NAMES = 1000000,
};

#define NAME_PAST_LIMIT "(too many names)"

struct name {
    struct name *chain, *next;
    struct trace_gauge *gauge; // once names_gauge has made it
    struct trace_name segment;
    char text[];
};

// NULL if it is new. Any thread or signal handler may call, at any time.
struct name *names_find(enum trace_name_kind kind, const char *text);

// The rest need signals blocked, and return NULL with the loss noted if there is no room.
struct name *names_add(enum trace_name_kind kind, const char *text);
struct trace_gauge *names_gauge(struct name *name);

// In a forked child: logs all that the parent had, under the same ids.
void names_start_again(void);

#endif
