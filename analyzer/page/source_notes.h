// What the user is told of the source files in a page, before passing it on.
#ifndef CPROF_PAGE_SOURCE_NOTES_H
#define CPROF_PAGE_SOURCE_NOTES_H

#include "analyzer/base/intern.h"
#include "analyzer/export/format.h"

struct source_group {
    const char *directory;
    int64_t count;
};

// A zeroed one is empty. The files' names must outlive it.
struct source_notes {
    ARRAY(struct source_group) embedded;
    ARRAY(const char *) left_out[SOURCE_FAULT_COUNT];
    int64_t without_room;
    struct map group_index;
    struct string_pool strings;
};

void source_notes_add_embedded(struct source_notes *notes, const char *file, struct source_map map);

// Adds sentences to `options->notes`, and frees `notes`.
void source_notes_finish(struct source_notes *notes, const struct export_options *options);

#endif
