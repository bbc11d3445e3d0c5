// Tells the reports that cprof made, which -o may replace, from all other files.
//
// Most reports are known by how they start. Folded stacks and lcov files look like those of other
// tools, so they, and any format with no known start, get an extended attribute.
#ifndef CPROF_CLI_OWN_FILES_H
#define CPROF_CLI_OWN_FILES_H

#include <stdbool.h>

// For a regular file. `format` names the one that is to be written, or is NULL.
bool file_is_own_report(const char *path, const char *format);

// For a regular file that holds a whole report. Does nothing if the file system cannot mark it.
void file_mark_as_own(const char *path);

#endif
