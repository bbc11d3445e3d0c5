// The study that all the timeline's reports share: where each thread's events are, what they name,
// and what the filters keep. The events themselves stay in the traces.
#ifndef CPROF_TIMELINE_TIMELINE_H
#define CPROF_TIMELINE_TIMELINE_H

#include "analyzer/base/writer.h"
#include "analyzer/load/load_plugin.h"
#include "analyzer/timeline/track.h"
#include "analyzer/transform/filter.h"

// Places a trace's ticks on the axis that all processes share.
struct axis {
    uint64_t ticks;
    int64_t ns; // at `ticks`, since the first process started
    double ns_per_tick;
};

struct module_use {
    uint64_t ticks;
    const char *path;
};

// A mark's or a counter's.
struct note_name {
    const char *text;
    bool is_counter;
};

// What a first reading of a track found.
struct survey {
    int64_t calls;
    bool has_gaps;
    int64_t last_ns; // of its last call's end
};

struct strand {
    struct track track;
    struct survey survey;
};

// One process's part.
struct recording {
    uint32_t process;
    struct trace_header header;
    struct axis axis;
    struct chunk_file file;
    bool may_be_torn, is_cut;
    ARRAY(struct strand) strands; // one for each thread
    ARRAY(struct module_use) modules;
    ARRAY(struct note_name) names;
    struct map name_index;
};

// What the filters say of a path, with its callers.
struct verdict {
    bool is_focused, is_ignored;
};

struct timeline {
    ARRAY(struct recording) recordings; // of the processes that have a timeline
    int64_t processes_without;

    // The profile's processes, threads, modules, functions and paths, before any filter renumbered
    // them. All indexes here are into this, and its strings are the profile's.
    struct profile whole;
    struct reduction filter;
    struct verdict *verdicts; // by path
};

void timeline_before_image(void *state, const struct image *image, const char *path);
void timeline_after_image(void *state, struct resolver *resolver, const char *path,
                          uint32_t process);
bool timeline_finish(void *state, struct resolver *resolver, struct error *error);
bool timeline_filter(void *state, struct profile *profile, const struct filter *filter,
                     struct error *error);
void timeline_free(void *state);

#define TIMELINE_ADVICE "Record a timeline with `cprof run --timeline`, or with CPROF_TIMELINE=1."

// The members of a study whose state is a timeline.
#define TIMELINE_STUDY                                                                             \
    .size = sizeof(struct timeline), .before_image = timeline_before_image,                        \
    .after_image = timeline_after_image, .finish = timeline_finish, .free = timeline_free,         \
    .advice = TIMELINE_ADVICE

int64_t axis_ns(const struct axis *axis, uint64_t ticks);

bool timeline_keeps_thread(const struct timeline *timeline, const struct track *track);
bool timeline_keeps_process(const struct timeline *timeline, const struct recording *recording);
bool timeline_hides(const struct timeline *timeline, uint32_t function);

// The calls of the threads that are kept.
int64_t timeline_calls(const struct timeline *timeline);

// Sentences on how many calls there are, and which are missing.
void timeline_describe(const struct timeline *timeline, struct writer *text);

#endif
