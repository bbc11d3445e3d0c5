// A recording's watched functions, with what the runtime kept of their calls beside the timeline.
#ifndef CPROF_TIMELINE_WATCHES_H
#define CPROF_TIMELINE_WATCHES_H

#include "analyzer/read/watches.h"
#include "analyzer/resolve/resolver.h"
#include "analyzer/timeline/track.h"

// A function has one for each of its clones.
struct recorded_watch {
    const struct trace_watch *fields;
    const struct trace_signature *signature; // or NULL
    uint32_t function;
    uint32_t path; // any one of that function's
};

// Light mode: time at one of the profile's paths, or at NONE.
struct sampled_part {
    uint32_t path;
    int64_t cpu_ns, blocked_ns;
};

// One of a watch's slowest calls. `thread` and `path` are the profile's.
struct kept_call {
    const struct trace_slow_call *fields;
    const struct recorded_watch *watch;
    uint32_t thread, path;
    bool is_nested; // in another call of its function, as far as its path shows

    // Only in light mode.
    bool knows_waits;
    int64_t blocked_ns, preempted_ns, samples, forgotten_ns;
    ARRAY(struct sampled_part) parts;
};

// Zeroed, it has none.
struct watches {
    struct image_watches kept;
    ARRAY(struct recorded_watch) all;
    struct map by_number, by_function; // the second leads to any one of them
    ARRAY(struct kept_call) calls;
    struct map call_index; // by `start`, and by thread and function
};

// Once the resolver's image is merged. `path` is its trace's.
void watches_load(struct watches *watches, struct resolver *resolver, const char *path);
void watches_free(struct watches *watches);

// NULL if there is none.
const struct recorded_watch *watch_numbered(const struct watches *watches, uint32_t number);

static inline bool watches_hold(const struct watches *watches, uint32_t function)
{
    return watches->all.count > 0 && map_find(&watches->by_function, function, 0) != NONE;
}

static inline bool watches_keep_call(const struct watches *watches, uint32_t thread,
                                     uint32_t function, int64_t start)
{
    return map_find(&watches->call_index, start, map_pair(thread, function)) != NONE;
}

// A track for a thread of a light image, whose events name watches in place of records.
void watches_make_track(const struct watches *watches, struct track *track,
                        const struct image_thread *thread, const struct chunk_file *file);

// The recorded values of one call.
struct call_values {
    const struct trace_signature *signature; // NULL if it has none
    const void *arguments, *result;
    size_t arguments_size, result_size; // 0 if they were not recorded
};

// Raw text, as in: id=5, name="x". NULL if the function has no arguments, or no result, or if
// `values` is NULL. The caller frees it.
char *call_arguments_text(const struct call_values *values);
char *call_result_text(const struct call_values *values);

// Sets `is_watched`, once the resolver's image is merged. Reads no event, so any report can afford
// it.
void watches_mark_functions(struct resolver *resolver, const char *trace);

#endif
