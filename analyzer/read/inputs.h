// From the files and directories that a user names to the traces and packs to read.
#ifndef CPROF_READ_INPUTS_H
#define CPROF_READ_INPUTS_H

#include "analyzer/base/array.h"
#include "analyzer/base/intern.h"
#include "analyzer/read/file.h"

struct input {
    const char *path;
    struct trace_file file; // closed
};

// A trace of another run that found the name `taken` in use.
struct bystander {
    const struct input *input;
    const char *taken;
};

struct inputs {
    ARRAY(const struct input *) files; // each process image once, in order of starting
    ARRAY(const char *) unusable;      // for each file that belongs but cannot be read, why not
    ARRAY(const char *) packs;         // their paths, each once
    ARRAY(struct bystander) bystanders;
    struct string_pool strings;
};

// A run's first file brings the rest of the run, and a directory gives its packs only if it holds
// no trace. Fails if one of `paths` gives nothing. The caller frees `inputs` in either case.
bool inputs_find(struct inputs *inputs, const char *const *paths, size_t count,
                 struct error *error);

void inputs_free(struct inputs *inputs);

#endif
