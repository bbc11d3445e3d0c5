// Source files, read from where they are now.
#ifndef CPROF_VIEWS_SOURCE_TEXT_H
#define CPROF_VIEWS_SOURCE_TEXT_H

#include "analyzer/base/array.h"
#include "analyzer/base/error.h"

#include <stdint.h>

// Rules of the form "OLD=NEW": a recorded path under the directory OLD is sought under NEW.
struct source_map {
    const char *const *rules;
    size_t count;
};

struct source_text {
    char *path;                // where it was found
    ARRAY(const char *) lines; // raw, without their ends; item 0 is line 1
    int64_t modified_unix_ns;
    char *bytes;
};

// Tries each rule that applies, then the recorded path. The caller frees `text` after a success.
bool source_text_read(struct source_text *text, const char *file, struct source_map map,
                      struct error *error);

void source_text_free(struct source_text *text);

#endif
