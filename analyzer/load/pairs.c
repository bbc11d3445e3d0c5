#include "analyzer/load/pairs.h"

#include <string.h>

static bool is_pair(const struct trace_record *record)
{
    return !(record->flags & TRACE_RECORD_SAMPLE) && record->counters.calls != 0;
}

// As in the other modes, a jump from one function with hooks to another has no line.
static uint32_t site_of(struct resolver *resolver, const struct trace_record *record,
                        struct pair pair)
{
    return (record->flags & (TRACE_RECORD_TAIL | TRACE_RECORD_LIBRARY)) == TRACE_RECORD_TAIL
               ? NONE
               : resolver_site(resolver, pair.origin);
}

static void learn_transfer(struct merger *merger, const struct trace_record *record,
                           struct pair pair)
{
    if (pair.callee == NONE || pair.origin.place == NONE || pair.origin.level != 0 ||
        record->flags & TRACE_RECORD_NAMED)
        return;
    if (record->flags & TRACE_RECORD_TAIL) {
        tail_calls_add(&merger->tail_calls, (struct departure){pair.caller, true}, pair.callee,
                       site_of(merger->resolver, record, pair));
        return;
    }
    tail_calls_add(&merger->tail_calls, (struct departure){pair.origin.place, false}, pair.callee,
                   NONE);
    if (record->flags & TRACE_RECORD_LIBRARY)
        *map_slot(&merger->library_sites, pair.origin.place, 0) = pair.callee;
}

// Start code has no hooks, and may have no name. But it makes a thread's first call, and main's.
// A forked child's first thread is the exception: it goes on where its parent was.
static void learn_thread(struct merger *merger, const struct image_thread *thread)
{
    const struct trace_header *header = &merger->resolver->image->file.header;
    const struct profile *profile = merger->resolver->profile;
    bool is_first = !(header->flags & TRACE_PROCESS_FORKED && thread->fields.tid == header->pid) &&
                    merger->resolver->image->pause == 0 && !profile->lacks_extremes;

    array_each(record, &thread->records) {
        if (!is_pair(record))
            continue;

        struct pair pair = frames_pair(&merger->frames, record);

        learn_transfer(merger, record, pair);
        if (!(record->flags & TRACE_RECORD_LIBRARY))
            *map_slot(&merger->entered, pair.callee, pair.origin.place) = 0;
        if (pair.is_from_outside &&
            (is_first || strcmp(profile->functions.items[pair.callee].symbol, "main") == 0 ||
             (resolver_symbol(merger->resolver, pair.origin.place) &&
              frames_is_start_code(&merger->frames, pair.origin.place, false))))
            *map_slot(&merger->root_sites, pair.origin.place, 0) = 0;
        is_first = false;
    }
}

void merger_learn_pairs(struct merger *merger)
{
    const struct image *image = merger->resolver->image;

    merger->frames.resolver = merger->resolver;
    array_each(thread, &image->threads) {
        array_each(record, &thread->records)
            frames_learn(&merger->frames, record);
    }
    array_each(thread, &image->threads)
        learn_thread(merger, thread);
}

void merger_forget_pairs(struct merger *merger)
{
    frames_free(&merger->frames);
    tail_calls_free(&merger->tail_calls);
    map_free(&merger->library_sites);
    map_free(&merger->root_sites);
    map_free(&merger->entered);
}

static void add_pair(struct thread_merge *work, const struct trace_record *record, struct pair pair)
{
    struct merger *merger = work->merger;
    uint32_t marker = merge_enter_marker(work, "[pairs]");
    bool is_root =
        pair.caller == NONE || map_find(&merger->root_sites, pair.origin.place, 0) != MAP_ABSENT;
    struct trace_counters counters = {.calls = record->counters.calls};
    struct edge edge = {.caller = NONE, .site = site_of(merger->resolver, record, pair)};

    work->profile->pairs = work->profile->paths.items[marker].function;
    if (!is_root)
        edge.caller = merge_enter_path(work, (struct path){marker, pair.caller, NONE});
    edge.callee =
        merge_enter_path(work, is_root ? (struct path){marker, pair.callee, NONE}
                                       : (struct path){edge.caller, pair.callee, edge.site});
    if (record->flags & TRACE_RECORD_TAIL && !is_root)
        work->profile->functions.items[pair.caller].makes_tail_calls = true;
    work->paths[record - work->source->records.items] = edge.callee;
    merge_add_values(work, edge.callee, &counters);
    merge_add_edge(work, edge, &counters);
}

// The runtime may take a function for one without hooks: if it has no unwind table, or if another
// call comes before its hook, as under a sanitizer.
static bool is_counted_by_hook(const struct merger *merger, const struct trace_record *record,
                               struct pair pair)
{
    return record->flags & TRACE_RECORD_LIBRARY &&
           map_find(&merger->entered, pair.callee, pair.origin.place) != MAP_ABSENT;
}

void merge_pairs(struct thread_merge *work)
{
    array_each(record, &work->source->records) {
        if (!is_pair(record))
            continue;

        struct pair pair = frames_pair(&work->merger->frames, record);

        if (pair.callee != NONE && !is_counted_by_hook(work->merger, record, pair))
            add_pair(work, record, pair);
    }
}
