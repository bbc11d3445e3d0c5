// Fitting raw names and sentences into a given number of terminal columns.
// All that is written is escaped as by write_visible.
#ifndef CPROF_ENCODE_LAYOUT_H
#define CPROF_ENCODE_LAYOUT_H

#include "analyzer/base/names.h"

#define ELLIPSIS ".."

enum { ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1 };

enum keep { KEEP_START, KEEP_END };

// The columns that `text` takes.
int layout_width(const char *text);

// Writes `text`, with ".." in place of what does not fit. Returns the columns used.
int write_fitted(struct writer *writer, const char *text, int width, enum keep keep);

// Like write_fitted, but a name first loses its template arguments and version namespaces, then
// its outer scopes.
int write_fitted_name(struct writer *writer, const char *name, int width);

// Writes `label`, then `text` broken into lines that are indented as far as the label is long.
void write_paragraph(struct writer *writer, const char *label, const char *text, int width);

// Writes `label`, then as much of `text` as fits on the line.
void write_labelled_line(struct writer *writer, const char *label, const char *text, int width);

#endif
