#include "analyzer/read/snapshot_range.h"

#include "analyzer/base/units.h"
#include "analyzer/read/input_search.h"

#include <string.h>

// One end of a span: the snapshots that a user's word stands for.
struct endpoint {
    const char *option, *word;     // `word` is NULL for the snapshots that were named as traces
    const struct input *file;      // if the word is a path
    struct map by_image, by_run;   // of indexes in `snapshots`
    const struct input *described; // any one of them, or NULL
};

// What had become of a process at an endpoint.
enum process_state { NOT_ASKED, COPIED, NOT_STARTED, ENDED, UNKNOWN };

static bool is_same_snapshot(const struct input *left, const struct input *right)
{
    return left->file.header.run_id == right->file.header.run_id &&
           left->file.snapshot.number == right->file.snapshot.number;
}

static bool is_number(const char *word)
{
    return word[strspn(word, "0123456789")] == '\0';
}

static bool is_meant(const struct inputs *inputs, const struct endpoint *endpoint,
                     const struct input *copy)
{
    if (endpoint->file)
        return is_same_snapshot(copy, endpoint->file);
    if (endpoint->word && is_number(endpoint->word))
        return copy->file.snapshot.number == strtoull(endpoint->word, NULL, 10);
    if (endpoint->word)
        return strcmp(copy->file.snapshot.name, endpoint->word) == 0;

    uint32_t named = map_find(&inputs->named_snapshots, copy->file.header.run_id, 0);

    return named != MAP_ABSENT && named == copy->file.snapshot.number;
}

// The first process's copy, if there is one, knows how many there should be.
static bool speaks_better_for_run(const struct input *copy, const struct input *other)
{
    if (copy->file.snapshot.number != other->file.snapshot.number)
        return copy->file.snapshot.number < other->file.snapshot.number;
    return copy->file.header.flags & TRACE_PROCESS_FIRST;
}

static bool fail_to_find(const struct inputs *inputs, const struct endpoint *endpoint,
                         struct error *error)
{
    if (inputs->damaged_snapshot)
        return error_set(error, "%s %s: no whole snapshot is that one, and %s is cut or damaged.",
                         endpoint->option, endpoint->word, inputs->damaged_snapshot);
    if (inputs->snapshots.count == 0)
        return error_set(error,
                         "%s %s: the run has no snapshots. Take them with cprof ctl TRACE "
                         "snapshot, cprof_snapshot() or CPROF_SNAPSHOT_EVERY.",
                         endpoint->option, endpoint->word);
    return error_set(error,
                     "%s %s: the run has no such snapshot. cprof ctl TRACE status lists them.",
                     endpoint->option, endpoint->word);
}

static bool find_endpoint(struct inputs *inputs, struct endpoint *endpoint, struct error *error)
{
    if (endpoint->word && !is_number(endpoint->word))
        endpoint->file = inputs_add_snapshot(inputs, endpoint->word);

    const struct input **copies = inputs->snapshots.items;

    for (uint32_t index = 0; index < inputs->snapshots.count; index++) {
        const struct input *copy = copies[index];

        if (!is_meant(inputs, endpoint, copy))
            continue;

        uint32_t *own = map_slot(&endpoint->by_image, copy->file.header.image_id, 0);
        uint32_t *run = map_slot(&endpoint->by_run, copy->file.header.run_id, 0);

        if (*own != MAP_ABSENT && !is_same_snapshot(copies[*own], copy))
            return error_set(error, "%s %s: both %s and %s have that name. Give a number.",
                             endpoint->option, endpoint->word, copies[*own]->path, copy->path);
        *own = index;
        if (*run == MAP_ABSENT || speaks_better_for_run(copy, copies[*run]))
            *run = index;
        endpoint->described = copies[*run];
    }
    return !endpoint->word || endpoint->described || fail_to_find(inputs, endpoint, error);
}

static enum process_state state_at(const struct inputs *inputs, const struct endpoint *endpoint,
                                   const struct input *latest, const struct input **copy)
{
    const struct trace_header *header = &latest->file.header;
    uint32_t own = map_find(&endpoint->by_image, header->image_id, 0);
    uint32_t run = map_find(&endpoint->by_run, header->run_id, 0);

    if (own != MAP_ABSENT) {
        *copy = inputs->snapshots.items[own];
        return COPIED;
    }
    if (run == MAP_ABSENT)
        return endpoint->word ? UNKNOWN : NOT_ASKED;

    const struct trace_snapshot *snapshot = &inputs->snapshots.items[run]->file.snapshot;
    uint64_t ticks = trace_snapshot_ticks(snapshot, header);

    if (!latest->file.live && header->last_ticks < ticks)
        return ENDED;
    // A forked child has no trace to copy until its first call.
    return header->start_ticks > ticks || snapshot->flags & TRACE_SNAPSHOT_OF_RUN ? NOT_STARTED
                                                                                  : UNKNOWN;
}

static void check_copies(struct inputs *inputs, const struct endpoint *endpoint)
{
    struct map found = {0};

    array_each(input, &inputs->files) {
        uint32_t *count = map_slot(&found, (*input)->file.header.run_id, 0);

        *count = (*count == MAP_ABSENT ? 0 : *count) +
                 (map_find(&endpoint->by_image, (*input)->file.header.image_id, 0) != MAP_ABSENT);
    }
    array_each(input, &inputs->files) {
        const struct input *copy;

        if ((*input)->file.header.flags & TRACE_PROCESS_FIRST &&
            state_at(inputs, endpoint, *input, &copy) == COPIED &&
            copy->file.snapshot.files > map_find(&found, copy->file.header.run_id, 0))
            array_append(&inputs->gaps,
                         intern_format(&inputs->strings,
                                       "%s is one of %u files, and some of them are missing: their "
                                       "processes are counted as if they had started after it.",
                                       copy->path, copy->file.snapshot.files));
    }
    map_free(&found);
}

// A process's own trace may have been deleted, or never kept.
static void add_processes_known_by_copies(struct inputs *inputs, const struct endpoint *to)
{
    struct map known = {0}, runs = {0};

    array_each(input, &inputs->files) {
        *map_slot(&known, (*input)->file.header.image_id, 0) = 0;
        if ((*input)->file.header.flags & TRACE_PROCESS_FIRST)
            *map_slot(&runs, (*input)->file.header.run_id, 0) = 0;
    }
    for (uint32_t index = 0; index < inputs->snapshots.count; index++) {
        const struct input *copy = inputs->snapshots.items[index];

        if (map_find(&to->by_image, copy->file.header.image_id, 0) == index &&
            map_find(&runs, copy->file.header.run_id, 0) != MAP_ABSENT &&
            map_find(&known, copy->file.header.image_id, 0) == MAP_ABSENT)
            array_append(&inputs->files, copy);
    }
    map_free(&known);
    map_free(&runs);
    inputs_sort(inputs);
}

static bool check_order(const struct input *earlier, const struct input *later, struct error *error)
{
    if (!earlier || !trace_file_is_snapshot(&later->file) ||
        earlier->file.snapshot.number < later->file.snapshot.number)
        return true;
    return error_set(error, "--from needs the earlier snapshot, and %s is not before %s.",
                     earlier->path, later->path);
}

static void note_unknown(struct inputs *inputs, int64_t count, const struct input *one)
{
    if (count > 0)
        array_append(&inputs->gaps,
                     intern_format(&inputs->strings,
                                   "%s left out, for want of a snapshot of %s own: %s%s.",
                                   count == 1 ? "A process is" : "Some processes are",
                                   plural(count, "its", "their"), one->path,
                                   count == 1 ? "" : " and others"));
}

static bool choose_files(struct inputs *inputs, const struct endpoint *from,
                         const struct endpoint *to, struct error *error)
{
    const struct input *unknown = NULL;
    size_t kept = 0, unknown_count = 0;

    array_each(input, &inputs->files) {
        const struct input *earlier = NULL, *later = *input;
        enum process_state start =
            from->word ? state_at(inputs, from, *input, &earlier) : NOT_ASKED;
        enum process_state end = state_at(inputs, to, *input, &later);

        if (!check_order(earlier, later, error))
            return false;
        if (start == ENDED || end == NOT_STARTED ||
            (earlier && earlier->file.snapshot.flags & TRACE_SNAPSHOT_ENDED))
            continue;
        if (start == UNKNOWN || end == UNKNOWN) {
            unknown = unknown_count++ ? unknown : *input;
            continue;
        }

        struct input *chosen = arena_allocate(&inputs->strings.arena, sizeof *chosen);

        *chosen = *later;
        chosen->earlier = earlier ? earlier->path : NULL;
        inputs->files.items[kept++] = chosen;
    }
    inputs->files.count = kept;
    note_unknown(inputs, unknown_count, unknown);
    return kept > 0 || error_set(error, "no process is known to have run in that span.");
}

static const char *describe(struct inputs *inputs, const struct endpoint *endpoint,
                            const char *absent)
{
    if (!endpoint->described)
        return absent;

    const struct trace_snapshot *snapshot = &endpoint->described->file.snapshot;

    return intern_format(&inputs->strings, "snapshot %u%s%s%s", snapshot->number,
                         *snapshot->name ? " (" : "", snapshot->name, *snapshot->name ? ")" : "");
}

static bool choose_span(struct inputs *inputs, struct endpoint *from, struct endpoint *to,
                        struct error *error)
{
    if ((from->word || to->word) && inputs->packs.count > 0)
        return error_set(error, "%s is a pack, and --from and --to need the traces themselves.",
                         inputs->packs.items[0]);
    if ((from->word && !find_endpoint(inputs, from, error)) || !find_endpoint(inputs, to, error))
        return false;
    if (!from->described && !to->described)
        return true;
    add_processes_known_by_copies(inputs, to);
    check_copies(inputs, from);
    check_copies(inputs, to);
    if (!choose_files(inputs, from, to, error))
        return false;

    const char *end = "the end";

    array_each(input, &inputs->files)
        end = (*input)->file.live ? "now" : end;
    inputs->span = intern_format(&inputs->strings, "%s to %s", describe(inputs, from, "the start"),
                                 describe(inputs, to, end));
    return true;
}

bool inputs_choose_span(struct inputs *inputs, const char *from, const char *to,
                        struct error *error)
{
    struct endpoint endpoints[] = {{.option = "--from", .word = from},
                                   {.option = "--to", .word = to}};
    bool success = choose_span(inputs, &endpoints[0], &endpoints[1], error);

    for (size_t index = 0; index < COUNT_OF(endpoints); index++) {
        map_free(&endpoints[index].by_image);
        map_free(&endpoints[index].by_run);
    }
    return success;
}
