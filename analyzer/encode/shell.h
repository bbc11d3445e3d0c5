// Commands that can be pasted into a shell.
#ifndef CPROF_ENCODE_SHELL_H
#define CPROF_ENCODE_SHELL_H

#include "analyzer/base/writer.h"

// Writes raw text as one word, in quotes if it needs them. What write_visible would spell out is
// written as in $'\033', so the result is safe for a terminal.
void write_shell_word(struct writer *writer, const char *text);

// A space and a word for each of `count` paths; or one pattern, if that gives just those paths.
void write_shell_paths(struct writer *writer, const char *const *paths, size_t count);

#endif
