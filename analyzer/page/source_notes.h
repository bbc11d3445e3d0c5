// What the user is told of the source files in a page, before passing it on.
#ifndef CPROF_PAGE_SOURCE_NOTES_H
#define CPROF_PAGE_SOURCE_NOTES_H

#include "analyzer/base/intern.h"
#include "analyzer/export/format.h"
#include "analyzer/views/source_search.h"

struct source_group {
    const char *directory;
    int64_t count;
};

// A zeroed one is empty. What it is given must outlive it.
struct source_notes {
    ARRAY(struct source_group) embedded;
    ARRAY(struct found_source) left_out[SOURCE_FAULT_COUNT];
    ARRAY(const char *) doubts; // remarks on embedded files
    int64_t without_room;       // files of which lines were left out
    struct map group_index;
};

void source_notes_add_embedded(struct source_notes *notes, struct source_search *search,
                               struct found_source found);

// Adds sentences to `options->notes`, and frees `notes`.
void source_notes_finish(struct source_notes *notes, const struct export_options *options);

#endif
