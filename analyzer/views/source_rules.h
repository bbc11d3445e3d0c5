// Which files a report may copy text from. A profile names them, and it may be a stranger's.
// Each path here is absolute, with no ".." or symbolic link in it.
#ifndef CPROF_VIEWS_SOURCE_RULES_H
#define CPROF_VIEWS_SOURCE_RULES_H

#include <stdbool.h>
#include <stddef.h>

struct source_map {
    // Of the form "OLD=NEW": a recorded path under the directory OLD is sought under NEW.
    const char *const *rules;
    size_t count;
    bool trusts_paths; // the user's own build named the files, so they may be anywhere
};

// How much of `path` is a rule's NEW, the current directory or one of the system's header
// directories. 0 if it is under none of them.
size_t source_root_size(const char *path, struct source_map map);

enum source_language {
    LANGUAGE_C, // or C++, or one of their dialects
    LANGUAGE_FORTRAN,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_WITH_BRACES,
    LANGUAGE_OTHER,
    LANGUAGE_NONE, // no source file has such a name
};

// By the file's name. One with no extension is taken for a header, and needs is_source_text too.
enum source_language source_language_of(const char *path);

// `text` has `size` bytes, and then a NUL. It has no byte order mark.
bool is_source_text(const char *path, const char *text, size_t size);

#endif
