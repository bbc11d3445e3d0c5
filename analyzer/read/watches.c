#include "analyzer/read/watches.h"

#include "analyzer/read/image_reader.h"

#include <limits.h>

// A copy of the next `size` bytes with a NUL after it, or NULL.
static void *take(struct image_watches *watches, struct cursor *cursor, size_t size)
{
    void *copy = arena_allocate(&watches->arena, size + 1);

    return cursor_read(cursor, copy, size) ? copy : NULL;
}

static bool read_list(void *context, struct cursor *cursor, uint32_t size)
{
    struct image_watches *watches = context;
    struct trace_watch_list list;

    if (size > sizeof list + PATH_MAX + TRACE_ALIGNMENT || !cursor_read(cursor, &list, sizeof list))
        return false;
    watches->matched = list.matched;
    watches->left_out = list.left_out;
    watches->patterns = take(watches, cursor, size - sizeof list);
    return watches->patterns;
}

static bool read_watch(void *context, struct cursor *cursor, uint32_t size)
{
    struct image_watches *watches = context;
    struct trace_watch *fields =
        size >= sizeof *fields ? take(watches, cursor, sizeof *fields) : NULL;

    if (!fields || fields->number == 0 || fields->number > TRACE_MOST_WATCHES ||
        fields->signature_size > size - sizeof *fields ||
        fields->signature_size > TRACE_LARGEST_SIGNATURE)
        return false;
    for (struct trace_slow_call *call = fields->slowest; call <= &fields->slowest[TRACE_SLOW_CALLS];
         call++)
        call->seal = call->seal == trace_slow_call_seal(call) ? call->seal : 0;

    const void *signature = take(watches, cursor, fields->signature_size);

    if (signature)
        array_append(&watches->watches, (struct image_watch){fields, signature});
    return signature;
}

static bool read_tally(void *context, struct cursor *cursor, uint32_t size)
{
    struct image_watches *watches = context;
    struct trace_tally *tally = size >= sizeof *tally ? take(watches, cursor, sizeof *tally) : NULL;

    if (tally && tally->durations.calls != 0)
        array_append(&watches->tallies, tally);
    return tally;
}

static bool read_row(void *context, struct cursor *cursor, uint32_t size)
{
    struct image_watches *watches = context;
    struct trace_value_row *row = size >= sizeof *row ? take(watches, cursor, sizeof *row) : NULL;

    if (row && row->durations.calls != 0)
        array_append(&watches->rows, row);
    return row;
}

static bool read_samples(void *context, struct cursor *cursor, uint32_t size)
{
    struct image_watches *watches = context;
    struct trace_call_samples *samples =
        size >= sizeof *samples ? take(watches, cursor, sizeof *samples) : NULL;

    if (samples && samples->seal == trace_call_samples_seal(samples) &&
        samples->part_count <= TRACE_CALL_PARTS)
        array_append(&watches->samples, samples);
    return samples;
}

void image_watches_read(struct image_watches *watches, const struct image *image, const char *path)
{
    static const struct {
        enum trace_segment_type type;
        extra_reader *read;
    } kinds[] = {{TRACE_SEGMENT_WATCH_LIST, read_list},
                 {TRACE_SEGMENT_WATCH, read_watch},
                 {TRACE_SEGMENT_TALLY, read_tally},
                 {TRACE_SEGMENT_VALUE_ROW, read_row},
                 {TRACE_SEGMENT_CALL_SAMPLES, read_samples}};

    *watches = (struct image_watches){0};
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        watches->is_damaged |=
            !image_read_extras(image, path, kinds[index].type, kinds[index].read, watches);
}

void image_watches_free(struct image_watches *watches)
{
    array_free(&watches->watches);
    array_free(&watches->tallies);
    array_free(&watches->rows);
    array_free(&watches->samples);
    arena_free(&watches->arena);
}
