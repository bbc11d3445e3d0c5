// Builds a profile from traces and packs, holding one trace in memory at a time.
#ifndef CPROF_LOAD_LOAD_H
#define CPROF_LOAD_LOAD_H

#include "analyzer/load/load_plugin.h"

struct load_request {
    const char *const *traces; // files and directories; at least one
    size_t trace_count;
    const char *const *symbol_directories;
    size_t symbol_directory_count;
    const char *from, *to; // snapshots, as for inputs_choose_span
    bool is_for_pack; // leaves out the warnings that depend on which processes are read together
    bool keeps_ranks_apart;    // however many there are, unless a pack has pooled them: see pool.h
    const struct study *study; // or NULL
    void *study_state;
};

// Fails if a trace that is named cannot be used, or if there is no call to report.
// In either case the caller frees the profile, whose warnings may explain a failure.
bool profile_load(struct profile *profile, const struct load_request *request, struct error *error);

#endif
