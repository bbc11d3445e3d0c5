// Source files, read from where they are now, if source_rules.h allows it.
#ifndef CPROF_VIEWS_SOURCE_TEXT_H
#define CPROF_VIEWS_SOURCE_TEXT_H

#include "analyzer/base/array.h"
#include "analyzer/base/error.h"
#include "analyzer/views/source_rules.h"

#include <stdint.h>

enum source_fault { SOURCE_UNREADABLE, SOURCE_ELSEWHERE, SOURCE_NOT_CODE, SOURCE_FAULT_COUNT };

struct source_text {
    char *path;                // where it was found
    ARRAY(const char *) lines; // raw, without their ends; item 0 is line 1
    int64_t modified_unix_ns;
    char *bytes;
    enum source_fault fault; // after a failure
};

// The first regular file that a rule gives, or else the recorded path. The caller frees it.
char *source_locate(const char *file, struct source_map map);

// The caller frees `text` after a success.
bool source_text_read(struct source_text *text, const char *file, struct source_map map,
                      struct error *error);

void source_text_free(struct source_text *text);

// Where a file is, for people: its root, or else its own directory. The caller frees it.
char *source_directory(const char *file, struct source_map map);

// A sentence on how to make a report take `file`, which has this fault. The caller frees it.
char *source_advice(const char *file, struct source_map map, enum source_fault fault);

#endif
