// What the text report and the page say of a whole comparison, beside its totals.
#ifndef CPROF_EXPORT_DIFF_NOTES_H
#define CPROF_EXPORT_DIFF_NOTES_H

#include "analyzer/diff/comparison.h"
#include "analyzer/export/format.h"

// Its strings are raw. One without a label goes on from the total of calls.
struct diff_note {
    const char *label, *text;
};

struct diff_notes {
    const struct export_options *options;
    ARRAY(struct diff_note) list;
    struct arena arena;
};

// On a notable change in waiting, if the metric is CPU time.
void diff_notes_add_waiting(struct diff_notes *notes, const struct comparison *comparison);

// On calls that the total lacks, on noise and on the machine's speed.
void diff_notes_add_remarks(struct diff_notes *notes, const struct comparison *comparison);

// The functions that are new, that vanished, and whose signatures changed.
void diff_notes_add_lists(struct diff_notes *notes, const struct comparison *comparison);

void diff_notes_free(struct diff_notes *notes);

// Goes after a mean: " a run", " a suite", or "".
const char *phrase_for_means(const struct comparison *comparison);

#endif
