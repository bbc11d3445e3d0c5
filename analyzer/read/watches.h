// What a trace keeps of its watched functions beside the timeline: see trace_watch.h.
//
// Only the layout is checked here. Counts and times may be any number, and signatures any bytes.
#ifndef CPROF_READ_WATCHES_H
#define CPROF_READ_WATCHES_H

#include "analyzer/read/image.h"
#include "trace_watch.h"

struct image_watch {
    struct trace_watch *fields; // a slow call that is not whole has no seal
    const void *signature;      // `fields->signature_size` bytes, aligned
};

struct image_watches {
    const char *patterns; // or NULL
    uint32_t matched, left_out;
    ARRAY(struct image_watch) watches;
    ARRAY(struct trace_tally *) tallies;        // those with calls
    ARRAY(struct trace_value_row *) rows;       // likewise
    ARRAY(struct trace_call_samples *) samples; // those that are whole
    bool is_damaged;
    struct arena arena;
};

// `path` is the image's trace.
void image_watches_read(struct image_watches *watches, const struct image *image, const char *path);
void image_watches_free(struct image_watches *watches);

#endif
