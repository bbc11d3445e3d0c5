// The traces and packs to read, and what is known to be missing from them.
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

    // For snapshot_range.h.
    ARRAY(const struct input *) snapshots; // of the runs in `files`
    struct map named_snapshots;   // by run id: the number of the one that stands for its run
    const char *damaged_snapshot; // the path of one that has lost its number, or NULL
    const char *span;             // "snapshot 1 to snapshot 2", or NULL

    struct string_pool strings;
};

void inputs_sort(struct inputs *inputs);
void inputs_free(struct inputs *inputs);

#endif
