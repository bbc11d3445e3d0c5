// The views of the text format. A new one needs a function, declared here, and a row in
// cli/formats.c.
#ifndef CPROF_TEXT_VIEW_H
#define CPROF_TEXT_VIEW_H

#include "analyzer/text/leads.h"

enum view_trait {
    VIEW_TAKES_FUNCTION = 1 << 0,   // --function
    VIEW_TAKES_DEPTH = 1 << 1,      // --depth
    VIEW_TAKES_PER_THREAD = 1 << 2, // --per-thread
    VIEW_HAS_DURATIONS = 1 << 3,    // can be sorted by mean and max
    VIEW_NEEDS_FUNCTIONS = 1 << 4,  // reads the report's function table
    VIEW_NEEDS_LINES = 1 << 5,
    VIEW_NEEDS_EVERYTHING = 1 << 6, // would mislead if a filter hid functions from it
    VIEW_NEEDS_SUBTOTALS = 1 << 7,  // shows what each thread or rank has
    VIEW_NEEDS_RANKS = 1 << 8,
    VIEW_NEEDS_LOCKS = 1 << 9,
    VIEW_STREAMS_TIMELINE = 1 << 10,
    VIEW_REFUSES_LIGHT = 1 << 11,
    VIEW_TAKES_CALL = 1 << 12,     // --call, and with it --depth
    VIEW_INSPECTS_CALLS = 1 << 13, // reads the waits and the parts of slow calls
    VIEW_NEEDS_WATCHES = 1 << 14,
};

typedef void view_writer(struct report *report);

struct view {
    const char *name;
    const char *summary;
    view_writer *write;
    unsigned traits;
    enum topic topic; // whose tables it needs, or 0
};

view_writer view_functions, view_tree, view_bottom_up, view_callers, view_lines, view_source,
    view_threads, view_processes, view_modules, view_files, view_exclude, view_ranks, view_locks,
    view_marks, view_holders, view_replay, view_percentiles, view_slowest, view_values,
    view_uncalled;

// Gives the tables of the default view their usual numbers of rows.
void begin_overview(struct report *report);

// The end of the default view.
void write_hot_lines(struct report *report);
void write_longest_waits(struct report *report);

// The part of a comparison's report that lists the functions. The report has no profile.
void write_diff_table(struct report *report, const struct comparison *comparison);

// Whether the profile has what the options ask to see.
bool view_check(const struct profile *profile, const struct export_options *options,
                struct error *error);

// By function: whether --function names it, or is not given. The caller frees the result.
bool *mark_chosen_functions(const struct report *report);

// Rows of the function table, in order.
struct selection {
    ARRAY(uint32_t) rows;
};

// The functions that --function names, or else the top ones. Notes how many a limit left out.
// The caller frees the array.
struct selection select_functions(struct report *report, size_t usual_limit, bool only_counted);

#endif
