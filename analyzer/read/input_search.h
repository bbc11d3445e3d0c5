// From the files and directories that a user names to the traces and packs to read.
#ifndef CPROF_READ_INPUT_SEARCH_H
#define CPROF_READ_INPUT_SEARCH_H

#include "analyzer/read/inputs.h"

// A run's first file brings the rest of the run, and a directory gives its packs only if it holds
// no trace. A snapshot is among `files` only if it is named, and its trace is not. Fails if one of
// `paths` gives nothing. The caller frees `inputs` in either case.
bool inputs_find(struct inputs *inputs, const char *const *paths, size_t count,
                 struct error *error);

// Adds the file at `path` to `snapshots`, and returns it; or NULL if it is not a snapshot.
const struct input *inputs_add_snapshot(struct inputs *inputs, const char *path);

#endif
