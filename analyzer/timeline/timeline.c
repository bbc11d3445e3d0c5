#include "analyzer/timeline/timeline.h"

#include "analyzer/model/labels.h"
#include "analyzer/model/rows.h"

#include <math.h>

// The rest are opened again when they are read, as a process may have few descriptors.
enum { MOST_FILES_KEPT_OPEN = 200 };

// How far two processes' readings of the time of day may be from what their ticks say.
#define AXIS_SLACK_NS 1e6
#define AXIS_SLACK_SHARE 1e-3

void timeline_begin_image(struct timeline *timeline, const struct resolver *resolver,
                          const char *path)
{
    const struct image *image = resolver->image;
    const struct trace_header *header = &image->file.header;
    const struct image_damage *damage = &image->damage;
    struct recording recording = {
        .process = resolver->process,
        .header = *header,
        .may_be_torn = image->file.live || header->flags & TRACE_PROCESS_SNAPSHOT,
        .is_cut = damage->cut_at || damage->bad_bytes || header->losses & TRACE_LOSS_TIMELINE,
    };

    chunk_file_list(&recording.file, image, path);
    for (size_t index = 0; index < image->threads.count && !image_is_light(image); index++) {
        array_append(&recording.tracks, (struct track){0});
        track_begin(&array_last(&recording.tracks), image, &image->threads.items[index],
                    &recording.file);
    }
    array_append(&timeline->recordings, recording);
}

static void take_names(struct recording *recording, const struct image *image,
                       struct string_pool *strings)
{
    array_each(module, &image->modules) {
        if (!image_is_light(image)) // there, one is logged when a sample happens to find it
            array_append(&recording->modules, (struct module_use){module->fields.logged_ticks,
                                                                  intern(strings, module->path)});
    }
    array_each(name, &image->names) {
        bool is_counter = name->kind == TRACE_NAME_COUNTER;

        if (is_counter || name->kind == TRACE_NAME_MARK)
            *map_slot(&recording->name_index, name->id, 0) = array_append(
                &recording->names, (struct note_name){intern(strings, name->text), is_counter});
    }
}

static void add_light_tracks(struct recording *recording, const struct image *image)
{
    array_each(thread, &image->threads) {
        struct track track = {0};

        track_find_chunks(&track, &recording->file, thread->fields.segment.thread);
        if (track.chunk_count == 0)
            continue;
        watches_make_track(&recording->watches, &track, thread, &recording->file);
        array_append(&recording->tracks, track);
    }
}

void timeline_end_image(struct timeline *timeline, struct resolver *resolver, bool may_keep_open)
{
    const struct image *image = resolver->image;
    struct recording *recording = &array_last(&timeline->recordings);

    take_names(recording, image, &resolver->profile->strings);
    for (size_t index = 0; index < recording->tracks.count; index++)
        track_complete(&recording->tracks.items[index], &image->threads.items[index]);
    if (recording->header.probes & TRACE_PROBE_WATCH)
        watches_load(&recording->watches, resolver,
                     resolver->profile->processes.items[recording->process].trace);
    if (image_is_light(image))
        add_light_tracks(recording, image);
    if (!may_keep_open || timeline->recordings.count > MOST_FILES_KEPT_OPEN)
        chunk_file_close(&recording->file);
}

int64_t axis_ns(const struct axis *axis, uint64_t ticks)
{
    return amount_sum(axis->ns,
                      amount_round((double)(int64_t)(ticks - axis->ticks) * axis->ns_per_tick));
}

static bool axes_agree(const struct axis *first, const struct axis *later)
{
    double error = (double)axis_ns(first, later->ticks) - (double)later->ns;

    return fabs(error) <= AXIS_SLACK_NS + AXIS_SLACK_SHARE * fabs((double)later->ns) &&
           fabs(first->ns_per_tick / later->ns_per_tick - 1) <= AXIS_SLACK_SHARE;
}

// Each process measures the clock's rate and reads the time of day by itself, a little differently.
// Where they read one clock, the first's figures keep their events in the true order.
static void place_on_axis(struct timeline *timeline, const struct profile *profile)
{
    struct map firsts = {0};

    array_each(recording, &timeline->recordings) {
        const struct process *process = &profile->processes.items[recording->process];
        uint32_t *first = map_slot(&firsts, (uintptr_t)process->host, recording->header.clock);

        recording->axis = (struct axis){recording->header.start_ticks,
                                        process->start_unix_ns - timeline->limits.start_unix_ns,
                                        (double)recording->header.femtoseconds_per_tick / 1e6};
        if (*first != NONE &&
            axes_agree(&timeline->recordings.items[*first].axis, &recording->axis))
            recording->axis = timeline->recordings.items[*first].axis;
        else
            *first = recording - timeline->recordings.items;
    }
    map_free(&firsts);
}

static void find_limits(struct timeline *timeline, const struct profile *profile)
{
    struct timeline_limits *limits = &timeline->limits;

    limits->start_unix_ns = limits->depth = INT64_MAX;
    array_each(recording, &timeline->recordings) {
        const struct trace_header *header = &recording->header;

        limits->start_unix_ns = amount_min(
            limits->start_unix_ns, profile->processes.items[recording->process].start_unix_ns);
        limits->least_ns =
            amount_max(limits->least_ns, amount_of_unsigned(header->timeline_min_ns));
        limits->depth = amount_min(limits->depth, header->timeline_depth ?: INT64_MAX);
    }
}

static void judge_paths(struct timeline *timeline)
{
    const struct reduction *filter = &timeline->filter;

    timeline->verdicts = memory_allocate(timeline->whole.paths.count, sizeof *timeline->verdicts);
    for (size_t index = 0; index < timeline->whole.paths.count; index++) {
        const struct path *path = &timeline->whole.paths.items[index];
        struct path_verdict *verdict = &timeline->verdicts[index];

        if (path->parent != NONE)
            *verdict = timeline->verdicts[path->parent];
        verdict->is_focused |= !filter->focused || filter->focused[path->function];
        verdict->is_ignored |= filter->ignored && filter->ignored[path->function];
    }
}

void timeline_finish(struct timeline *timeline, const struct profile *profile,
                     const struct filter *filter)
{
    static const int copied[] = {TABLE(processes), TABLE(threads),           TABLE(modules),
                                 TABLE(functions), TABLE(inlined_functions), TABLE(paths)};
    struct error error = {0};

    find_limits(timeline, profile);
    place_on_axis(timeline, profile);
    profile_init(&timeline->whole);
    for (const int *table = copied; table < copied + COUNT_OF(copied); table++) {
        for (size_t row = 0; row < profile_rows(profile, *table)->count; row++)
            rows_append(&timeline->whole, *table, row_at(profile, *table, row));
    }
    profile_label(&timeline->whole);
    filter_mark(&timeline->whole, filter, &timeline->filter, &error);
    error_free(&error);
    judge_paths(timeline);
}

bool timeline_shows_moment(const struct timeline *timeline, int64_t ns)
{
    const struct timeline_excerpt *excerpt = &timeline->excerpt;

    return !excerpt->is_set || (ns >= excerpt->since_ns && ns <= excerpt->until_ns);
}

bool timeline_keeps_thread(const struct timeline *timeline, const struct track *track)
{
    return !timeline->filter.kept_threads || timeline->filter.kept_threads[track->thread];
}

bool timeline_keeps_process(const struct timeline *timeline, const struct recording *recording)
{
    array_each(track, &recording->tracks) {
        if (track->is_in_excerpt)
            return true;
    }
    return !timeline->filter.kept_threads && !timeline->excerpt.is_set;
}

bool timeline_parts_calls(const struct timeline *timeline, const struct recording *recording)
{
    const struct reduction *filter = &timeline->filter;

    array_each(track, &recording->tracks) {
        if (!timeline_keeps_thread(timeline, track))
            return true;
    }
    array_each(call, &recording->watches.calls) {
        if (filter->kept_threads && !filter->kept_threads[call->thread])
            return true;
    }
    return filter->focused || filter->ignored;
}

bool timeline_hides(const struct timeline *timeline, uint32_t function)
{
    return timeline->filter.hidden && timeline->filter.hidden[function];
}

bool *timeline_choose(const struct timeline *timeline, const struct pattern *pattern)
{
    bool *marks = pattern ? memory_allocate(timeline->whole.functions.count, sizeof *marks) : NULL;

    if (pattern)
        pattern_mark_functions(pattern, &timeline->whole, marks);
    return marks;
}

bool *timeline_choose_watched(const struct timeline *timeline)
{
    bool *marks = memory_allocate(timeline->whole.functions.count, sizeof *marks);

    array_each(recording, &timeline->recordings) {
        array_each(watch, &recording->watches.all)
            marks[watch->function] = true;
    }
    return marks;
}

void timeline_free(struct timeline *timeline)
{
    array_each(recording, &timeline->recordings) {
        array_each(track, &recording->tracks)
            track_free(track);
        array_free(&recording->tracks);
        array_free(&recording->modules);
        array_free(&recording->names);
        map_free(&recording->name_index);
        watches_free(&recording->watches);
        chunk_file_free(&recording->file);
    }
    array_free(&timeline->recordings);
    profile_free(&timeline->whole);
    reduction_free(&timeline->filter);
    map_free(&timeline->excerpt.slices);
    free(timeline->verdicts);
}
