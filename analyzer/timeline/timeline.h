// The timelines of a profile's processes: where each thread's events are, what they name, and what
// the filters keep. The events themselves stay in the traces.
#ifndef CPROF_TIMELINE_TIMELINE_H
#define CPROF_TIMELINE_TIMELINE_H

#include "analyzer/resolve/resolver.h"
#include "analyzer/timeline/watches.h"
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

// One process's part.
struct recording {
    uint32_t process;
    struct trace_header header;
    struct axis axis;
    struct chunk_file file;
    bool may_be_torn, is_cut;
    ARRAY(struct track) tracks; // one for each thread
    ARRAY(struct module_use) modules;
    ARRAY(struct note_name) names;
    struct map name_index;
    struct watches watches;
};

// What the filters say of a path, with its callers.
struct path_verdict {
    bool is_focused, is_ignored;
};

// The part of a timeline that is asked for. Zeroed, it is the whole.
struct excerpt_request {
    bool has_since, has_until;
    int64_t since_ns, until_ns; // on the shared axis
    size_t call;                // or one slow call: its number in the ranking, from 1
};

// The part of a timeline that a streamed report shows.
struct timeline_excerpt {
    bool is_set;
    int64_t since_ns, until_ns;

    // If it is one call and all inside it. Each time that the call begins or is continued is a
    // slice.
    bool is_of_call;
    uint32_t function;
    int64_t start;     // by its stack's clock
    struct map slices; // by thread, and by the ticks at which they begin
};

// Perfetto drops the slices that lie deeper.
enum { MOST_VIEWER_LEVELS = 512 };

struct timeline {
    ARRAY(struct recording) recordings; // of the processes that have a timeline
    struct timeline_limits limits;
    struct timeline_excerpt excerpt;

    // Once it is surveyed.
    int64_t calls;      // that the filters and the excerpt keep
    int64_t deep_calls; // those of them that lie below MOST_VIEWER_LEVELS
    int64_t end_ns;     // of the last thread that the filters keep

    // The profile's processes, threads, modules, functions and paths, before any filter renumbered
    // them. All indexes here are into this, and its strings are the profile's.
    struct profile whole;
    struct reduction filter;
    struct path_verdict *verdicts; // by path
};

// Before and after the image that the resolver is in is merged. `path` is its trace's.
void timeline_begin_image(struct timeline *timeline, const struct resolver *resolver,
                          const char *path);
void timeline_end_image(struct timeline *timeline, struct resolver *resolver, bool may_keep_open);

// Once all are merged. A filter that profile_filter will refuse may be applied only in part.
void timeline_finish(struct timeline *timeline, const struct profile *profile,
                     const struct filter *filter);

void timeline_free(struct timeline *timeline);

int64_t axis_ns(const struct axis *axis, uint64_t ticks);

// Whether the moment is in the excerpt, or there is none.
bool timeline_shows_moment(const struct timeline *timeline, int64_t ns);

bool timeline_keeps_thread(const struct timeline *timeline, const struct track *track);
// Once it is surveyed.
bool timeline_keeps_process(const struct timeline *timeline, const struct recording *recording);

// Whether the filters tell some of the recording's calls of a function from others. Its watches'
// sums, which are of all calls, are then of no use.
bool timeline_parts_calls(const struct timeline *timeline, const struct recording *recording);

bool timeline_hides(const struct timeline *timeline, uint32_t function);

// By function of `whole`: whether the pattern names it. NULL without one; else the caller frees it.
bool *timeline_choose(const struct timeline *timeline, const struct pattern *pattern);

// Likewise: whether any recording watches it. Never NULL.
bool *timeline_choose_watched(const struct timeline *timeline);

static inline bool recording_is_light(const struct recording *recording)
{
    return recording->header.timing == TRACE_TIMING_LIGHT;
}

#endif
