// Names for other tools, which take two functions of one name for the same function.
#ifndef CPROF_EXPORT_LABELS_H
#define CPROF_EXPORT_LABELS_H

#include "analyzer/model/profile.h"

// Every string is escaped as by write_visible.
struct labels {
    const char **functions; // by function: its label, as in analyzer/model/labels.h
    struct string_pool strings;
};

// C++ names are shortened unless `full_names` is set.
void labels_build(struct labels *labels, const struct profile *profile, bool full_names);
void labels_free(struct labels *labels);

// A lasting, interned copy of any raw text. NULL gives "".
const char *label_of(struct labels *labels, const char *text);

// These tools give a function one file, so a line in another counts as the function's first.
static inline uint32_t line_in_file(struct source function, struct source line)
{
    return line.file == function.file && line.line != 0 ? line.line : function.line;
}

// The line that a site, which may be NONE, stands for in `function`'s file.
uint32_t line_within(const struct profile *profile, uint32_t function, uint32_t site);

#endif
