// The timeline's part in loading: what it takes from each trace while that is in memory.
#include "analyzer/timeline/timeline.h"

#include <math.h>

// The rest are opened again when they are read, as a process may have few descriptors.
enum { MOST_FILES_KEPT_OPEN = 200 };

// How far two processes' readings of the time of day may be from what their ticks say.
#define AXIS_SLACK_NS 1e6
#define AXIS_SLACK_SHARE 1e-3

static bool has_timeline(const struct image *image)
{
    return image->file.header.probes & TRACE_PROBE_TIMELINE;
}

void timeline_before_image(void *state, const struct image *image, const char *path)
{
    struct timeline *timeline = state;
    const struct trace_header *header = &image->file.header;
    const struct image_damage *damage = &image->damage;

    if (!has_timeline(image)) {
        timeline->processes_without++;
        return;
    }

    struct recording recording = {
        .header = *header,
        .may_be_torn = image->file.live || header->flags & TRACE_PROCESS_SNAPSHOT,
        .is_cut = damage->cut_at || damage->bad_bytes || header->losses & TRACE_LOSS_TIMELINE,
    };

    chunk_file_list(&recording.file, image, path);
    array_each(thread, &image->threads) {
        array_append(&recording.strands, (struct strand){0});
        track_begin(&array_last(&recording.strands).track, image, thread, &recording.file);
    }
    array_append(&timeline->recordings, recording);
}

static void take_names(struct recording *recording, const struct image *image,
                       struct string_pool *strings)
{
    array_each(module, &image->modules)
        array_append(&recording->modules, (struct module_use){module->fields.logged_ticks,
                                                              intern(strings, module->path)});
    array_each(name, &image->names) {
        bool is_counter = name->kind == TRACE_NAME_COUNTER;

        if (is_counter || name->kind == TRACE_NAME_MARK)
            *map_slot(&recording->name_index, name->id, 0) = array_append(
                &recording->names, (struct note_name){intern(strings, name->text), is_counter});
    }
}

void timeline_after_image(void *state, struct resolver *resolver, const char *path,
                          uint32_t process)
{
    struct timeline *timeline = state;
    const struct image *image = resolver->image;

    (void)path;
    if (!has_timeline(image))
        return;

    struct recording *recording = &array_last(&timeline->recordings);

    recording->process = process;
    take_names(recording, image, &resolver->profile->strings);
    for (size_t index = 0; index < image->threads.count; index++)
        track_complete(&recording->strands.items[index].track, &image->threads.items[index]);
    if (timeline->recordings.count > MOST_FILES_KEPT_OPEN)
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
    int64_t origin = INT64_MAX;
    struct map firsts = {0};

    array_each(recording, &timeline->recordings)
        origin = amount_min(origin, profile->processes.items[recording->process].start_unix_ns);
    array_each(recording, &timeline->recordings) {
        const struct process *process = &profile->processes.items[recording->process];
        uint32_t *first = map_slot(&firsts, (uintptr_t)process->host, recording->header.clock);

        recording->axis =
            (struct axis){recording->header.start_ticks, process->start_unix_ns - origin,
                          (double)recording->header.femtoseconds_per_tick / 1e6};
        if (*first != NONE &&
            axes_agree(&timeline->recordings.items[*first].axis, &recording->axis))
            recording->axis = timeline->recordings.items[*first].axis;
        else
            *first = recording - timeline->recordings.items;
    }
    map_free(&firsts);
}

bool timeline_finish(void *state, struct resolver *resolver, struct error *error)
{
    struct timeline *timeline = state;
    struct profile *profile = resolver->profile;
    int64_t without = timeline->processes_without;

    if (timeline->recordings.count == 0)
        return error_set(error, "%s has no timeline. " TIMELINE_ADVICE,
                         profile->processes.count ? profile->processes.items[0].trace
                                                  : "the trace");
    if (without > 0)
        profile_warn(profile, "%s %s no timeline, and %s left out.", readable_count(without).text,
                     plural(without, "process has", "processes have"),
                     plural(without, "is", "are"));
    place_on_axis(timeline, profile);
    return true;
}

void timeline_free(void *state)
{
    struct timeline *timeline = state;

    array_each(recording, &timeline->recordings) {
        array_each(strand, &recording->strands)
            track_free(&strand->track);
        array_free(&recording->strands);
        array_free(&recording->modules);
        array_free(&recording->names);
        map_free(&recording->name_index);
        chunk_file_free(&recording->file);
    }
    array_free(&timeline->recordings);
    profile_free(&timeline->whole);
    reduction_free(&timeline->filter);
    free(timeline->verdicts);
}
