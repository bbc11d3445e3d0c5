// From the files and directories that a user names to the traces and packs to read.
#ifndef CPROF_READ_INPUTS_H
#define CPROF_READ_INPUTS_H

#include "analyzer/base/array.h"
#include "analyzer/base/intern.h"
#include "analyzer/read/file.h"

struct input {
    const char *path;
    struct trace_file file; // closed
    const char *earlier;    // the path of the snapshot to subtract from it, or NULL
};

// A trace of another run that found the name `taken` in use.
struct bystander {
    const struct input *input;
    const char *taken;
};

// A name, in a directory that was named, that earlier runs had.
struct replacement {
    const char *path;
    uint32_t runs;
};

struct inputs {
    ARRAY(const struct input *) files; // each process image once, in order of starting
    ARRAY(const char *) unusable;      // for each file that belongs but cannot be read, why not
    ARRAY(const char *) packs;         // their paths, each once
    ARRAY(struct bystander) bystanders;
    ARRAY(struct replacement) replacements;
    ARRAY(const char *) gaps; // sentences on what else is missing

    // For moments.h.
    ARRAY(const struct input *) snapshots; // of the runs in `files`
    struct map named_snapshots;   // by run id: the number of the one that stands for its run
    const char *damaged_snapshot; // the path of one that has lost its number, or NULL
    const char *span;             // "snapshot 1 to snapshot 2", or NULL

    struct string_pool strings;
};

// A run's first file brings the rest of the run, and a directory gives its packs only if it holds
// no trace. A snapshot is among `files` only if it is named, and its trace is not. Fails if one of
// `paths` gives nothing. The caller frees `inputs` in either case.
bool inputs_find(struct inputs *inputs, const char *const *paths, size_t count,
                 struct error *error);

// Adds the file at `path` to `snapshots`, and returns it; or NULL if it is not a snapshot.
const struct input *inputs_add_snapshot(struct inputs *inputs, const char *path);

void inputs_sort(struct inputs *inputs);

void inputs_free(struct inputs *inputs);

#endif
