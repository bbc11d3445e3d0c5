// A source file's lines, numbered as a compiler numbers them, if source_rules.h allows it.
#ifndef CPROF_VIEWS_SOURCE_TEXT_H
#define CPROF_VIEWS_SOURCE_TEXT_H

#include "analyzer/base/array.h"
#include "analyzer/views/source_rules.h"

#include <stdint.h>

enum source_fault { SOURCE_UNREADABLE, SOURCE_ELSEWHERE, SOURCE_NOT_CODE, SOURCE_FAULT_COUNT };

struct source_text {
    const char *path; // absolute, with no ".." or symbolic link in it
    enum source_language language;
    ARRAY(const char *) lines; // raw, without their ends; item 0 is line 1
    int64_t modified_unix_ns;
    int64_t placed_unix_ns; // when it came to be there, which `mv` and `cp -p` cannot backdate
    char md5[33];           // in hexadecimal; empty unless it was asked for
    char *bytes;            // NULL after a failure
    enum source_fault fault;
    int failure; // an errno, with SOURCE_UNREADABLE
};

// 0 for a regular file that can be read, else an errno.
int source_check_file(const char *path);

// `path` is as in the result, and must outlast it. The caller frees the result, even a failure.
struct source_text source_text_read(const char *path, struct source_map map, bool needs_md5);

void source_text_free(struct source_text *text);

// A line by its number; "" if there is no such line.
const char *source_line_at(const struct source_text *text, int64_t line);

#endif
