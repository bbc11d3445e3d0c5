// Puts a thread's sample records on paths, where it has a shadow stack: the unwound frames above
// its calls, below them, and with none open. Samples and the probes' rows both lie at such records.
#ifndef CPROF_LOAD_SAMPLE_FRAMES_H
#define CPROF_LOAD_SAMPLE_FRAMES_H

#include "analyzer/load/thread_merge.h"

struct sample_frame {
    struct hit hit; // in start code, which is left out of its callees' paths: its caller's
    uint32_t call;  // the id of the innermost call with hooks at or above it, or 0
    bool is_wanted, is_start;
    bool is_cut, is_unwound_from_root; // as its path's first record says
    bool is_in_hook;                   // only a sample can be
};

struct sample_frames {
    struct thread_merge *work;
    struct resolver *resolver;
    bool are_samples;           // which may fall at any instruction; else they are a probe's calls
    struct sample_frame *items; // by record
    ARRAY(uint32_t) chain;
    struct map callees; // (caller's path, function): the one path that such calls go to, or SEVERAL
    bool knows_callees;
};

// After the thread's calls have been added.
void sample_frames_init(struct sample_frames *all, struct thread_merge *work, bool are_samples);
void sample_frames_free(struct sample_frames *all);

// NULL unless the record is a place in machine code.
const struct trace_record *sample_frames_unwound(const struct sample_frames *all, uint32_t id);

// Whether such a record is the place, in its call's own machine frame, that led further in.
bool sample_frames_is_site_of_call(const struct sample_frames *all, uint32_t id);

// Only the records that are wanted get paths, with those above them.
void sample_frames_want(struct sample_frames *all, uint32_t id);
void sample_frames_add(struct sample_frames *all);

// After that: where a value at a wanted record, or at any call's, belongs.
struct hit sample_frames_hit(struct sample_frames *all, uint32_t id);

#endif
