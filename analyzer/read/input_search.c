#include "analyzer/read/input_search.h"

#include "analyzer/base/units.h"
#include "analyzer/read/listing.h"
#include "analyzer/read/missing_traces.h"
#include "analyzer/read/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OLD ".old"

struct search {
    struct inputs *inputs;
    struct listings listings;
    struct map image_index, pack_index;
    struct map whole_runs;  // the ids of those that were named by more than a snapshot
    struct map listed_runs; // and of those that a directory gave
};

// Copies may have been made at different moments, or cut.
static bool is_better_copy(const struct trace_file *copy, const struct trace_file *other)
{
    if (trace_file_is_snapshot(copy) != trace_file_is_snapshot(other))
        return trace_file_is_snapshot(other);
    if (copy->header_is_bad != other->header_is_bad)
        return other->header_is_bad;
    if (copy->size != other->size)
        return copy->size > other->size;
    return copy->header.last_ticks > other->header.last_ticks;
}

static void include(struct search *search, const struct input *input)
{
    uint32_t *slot = map_slot(&search->image_index, input->file.header.image_id, 0);

    if (*slot == MAP_ABSENT)
        *slot = array_append(&search->inputs->files, input);
    else if (is_better_copy(&input->file, &search->inputs->files.items[*slot]->file))
        search->inputs->files.items[*slot] = input;
}

// Returns whether it is a trace itself. A snapshot is only kept at hand, in case it is asked for.
static bool include_found(struct search *search, struct candidate *candidate)
{
    bool is_snapshot = trace_file_is_snapshot(&candidate->input.file);

    if (!is_snapshot)
        include(search, &candidate->input);
    else if (candidate->input.file.snapshot.number == 0)
        search->inputs->damaged_snapshot = candidate->input.path;
    else if (!candidate->is_noted)
        array_append(&search->inputs->snapshots, &candidate->input);
    candidate->is_noted = true;
    return !is_snapshot;
}

// Of several snapshots of a run, the latest stands for it; but none does beside its trace.
static void include_named(struct search *search, struct candidate *candidate)
{
    const struct trace_file *file = &candidate->input.file;

    if (include_found(search, candidate)) {
        *map_slot(&search->whole_runs, file->header.run_id, 0) = 0;
        return;
    }
    include(search, &candidate->input);

    uint32_t *number = map_slot(&search->inputs->named_snapshots, file->header.run_id, 0);

    if (file->snapshot.number != 0 && (*number == MAP_ABSENT || *number < file->snapshot.number))
        *number = file->snapshot.number;
}

static void report_unusable(struct search *search, struct candidate *candidate)
{
    if (!candidate->reported)
        array_append(&search->inputs->unusable, candidate->problem);
    candidate->reported = true;
}

// What follows a leading ".PID" or ".PID-N", or NULL if there is none.
static const char *after_pid(const char *text)
{
    size_t size = *text == '.' ? strspn(text + 1, "0123456789-") : 0;

    return size ? text + 1 + size : NULL;
}

// Returns whether it gave anything.
static bool add_stream(struct search *search, const struct stream *stream, bool is_named)
{
    bool found = false;

    if (stream->fault)
        array_append(&search->inputs->gaps, stream->fault);
    array_each(path, &stream->paths) {
        struct candidate *candidate = candidate_new(&search->inputs->strings, *path);

        if (!candidate_is_trace(candidate)) {
            report_unusable(search, candidate);
        } else if (include_found(search, candidate) || (is_named && stream->is_one_file)) {
            if (is_named)
                include_named(search, candidate);
            found = true;
        }
    }
    return found;
}

// For a file that was listed, and is not a trace as it stands.
static bool add_if_stream(struct search *search, struct candidate *candidate)
{
    struct error error = {0};

    if (candidate->verdict != FILE_IS_FOREIGN || !file_is_stream(candidate->input.path))
        return false;

    const struct stream *stream = stream_read(candidate->input.path, &error);

    if (!stream) {
        candidate->verdict = FILE_IS_UNUSABLE;
        candidate->problem = intern(&search->inputs->strings, error.message);
        report_unusable(search, candidate);
    }
    error_free(&error);
    return stream && add_stream(search, stream, false);
}

static bool is_named_as_snapshot(const struct candidate *candidate)
{
    return strstr(candidate->name, TRACE_SNAPSHOT_SUFFIX);
}

static void consider_member(struct search *search, const struct trace_header *first,
                            const char *run, struct candidate *candidate)
{
    const char *run_in_name = strstr(candidate->name, run);

    if (!run_in_name && !(first->flags & TRACE_PROCESS_NAMED_BY_PID) &&
        !is_named_as_snapshot(candidate))
        return;

    // Only the name can tell that a file with a bad header belongs.
    const char *ending = run_in_name ? after_pid(run_in_name + strlen(run)) : NULL;
    bool named_as_member = ending && (*ending == '\0' || strcmp(ending, OLD) == 0);
    const struct trace_file *file = &candidate->input.file;

    if (!candidate_is_trace(candidate)) {
        if (named_as_member)
            report_unusable(search, candidate);
        else if (run_in_name)
            add_if_stream(search, candidate);
    } else if (file->header.run_id == first->run_id || (named_as_member && file->header_is_bad)) {
        include_found(search, candidate);
    }
}

static void consider_own_snapshot(struct search *search, const struct trace_header *header,
                                  struct candidate *candidate)
{
    if (is_named_as_snapshot(candidate) && candidate_is_trace(candidate) &&
        candidate->input.file.header.image_id == header->image_id)
        include_found(search, candidate);
}

static void consider_bystander(struct search *search, const struct input *first, const char *name,
                               struct candidate *candidate)
{
    const struct trace_header *header = &candidate->input.file.header;
    size_t size = strlen(name);
    const char *ending =
        strncmp(candidate->name, name, size) == 0 ? after_pid(candidate->name + size) : NULL;

    if (!ending || *ending != '\0' || !candidate_is_trace(candidate) ||
        header->run_id == first->file.header.run_id)
        return;
    // By its end, not its start: of two that start together, the earlier may lose the name.
    if ((uint64_t)ticks_to_unix_ns(header, header->last_ticks) >= first->file.header.start_unix_ns)
        array_append(&search->inputs->bystanders,
                     (struct bystander){&candidate->input, first->path});
}

// Looks beside `place` for a first file's run, or for any other file's own snapshots.
static void add_relatives(struct search *search, const struct input *named, const char *place)
{
    const struct trace_header *header = &named->file.header;
    struct stat status;
    bool is_link = lstat(place, &status) == 0 && S_ISLNK(status.st_mode);
    char *target = is_link ? realpath(place, NULL) : NULL;
    const char *path = target ? target : place, *name = file_name_of(path);
    const struct listing *listing = list_directory(
        &search->listings, intern_bytes(&search->inputs->strings, path, name - path));
    char run[17];

    snprintf(run, sizeof run, "%016" PRIx64, header->run_id);
    array_each(candidate, &listing->candidates) {
        if (header->flags & TRACE_PROCESS_FIRST) {
            consider_member(search, header, run, *candidate);
            consider_bystander(search, named, name, *candidate);
        } else {
            consider_own_snapshot(search, header, *candidate);
        }
    }
    free(target);
}

// False if the file is not a pack. `path` is interned.
static bool add_pack(struct search *search, const char *path)
{
    if (!file_has_pack_magic(path))
        return false;

    map_find_or_append(&search->pack_index, (uintptr_t)path, 0, &search->inputs->packs, path);
    return true;
}

static bool add_named_stream(struct search *search, const char *path, struct error *error)
{
    const struct stream *stream = stream_read(path, error);

    if (!stream)
        return false;
    if (stream->pack)
        return add_pack(search, stream->pack);

    struct candidate *first = candidate_new(&search->inputs->strings, stream->paths.items[0]);

    if (!add_stream(search, stream, true))
        return error_set(error, "%s",
                         candidate_is_trace(first) ? "the stream holds only snapshots."
                                                   : first->problem);
    if (stream->is_one_file && !path_is_pipe(path) && candidate_is_trace(first))
        add_relatives(search, &first->input, path);
    return true;
}

static bool add_file(struct search *search, const char *path, struct error *error)
{
    struct candidate *candidate = candidate_new(&search->inputs->strings, path);

    if (!candidate_is_trace(candidate))
        return add_pack(search, candidate->input.path) ||
               error_set(error, "%s", candidate->problem);
    include_named(search, candidate);
    add_relatives(search, &candidate->input, path);
    return true;
}

static bool is_old(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && strcmp(dot, OLD) == 0;
}

// A baseline is often kept beside the traces that are compared with it, so this is only for a
// directory that has none.
static bool add_listed_packs(struct search *search, const struct listing *listing)
{
    bool found = false;

    array_each(candidate, &listing->candidates)
        found |= !is_old((*candidate)->name) && add_pack(search, (*candidate)->input.path);
    return found;
}

static void note_replaced(struct search *search, const char *path, uint32_t runs)
{
    if (runs > 0)
        array_append(&search->inputs->replacements, (struct replacement){path, runs});
}

static void include_listed(struct search *search, struct candidate *candidate)
{
    const struct trace_header *header = &candidate->input.file.header;

    include_named(search, candidate);
    *map_slot(&search->listed_runs, header->run_id, 0) = 0;
    // A job can only be read as a directory, and the one before it is still there as .old.
    if (header->rank < 0 || header->replaced_runs > 1)
        note_replaced(search, candidate->input.path, header->replaced_runs);
}

static bool add_directory(struct search *search, const char *path, struct error *error)
{
    const char *slash = *file_name_of(path) ? "/" : "", *problem = NULL;
    const struct listing *listing = list_directory(
        &search->listings, intern_format(&search->inputs->strings, "%s%s", path, slash));
    bool found = false;

    if (listing->error)
        return error_set(error, "cannot list %s: %s", path, strerror(listing->error));
    array_each(item, &listing->candidates) {
        struct candidate *candidate = *item;

        if (is_old(candidate->name))
            continue;
        if (candidate_is_trace(candidate)) {
            if (include_found(search, candidate)) {
                include_listed(search, candidate);
                found = true;
            }
        } else if (add_if_stream(search, candidate)) {
            const char *name = candidate->input.path;

            note_replaced(search, name,
                          file_is_stream(intern_format(&search->inputs->strings, "%s" OLD, name)));
            found = true;
        } else if (candidate->verdict == FILE_IS_UNUSABLE) {
            report_unusable(search, candidate);
            problem = candidate->problem;
        }
    }
    if (!found && problem)
        return error_set(error, "%s", problem);
    return found || add_listed_packs(search, listing) ||
           error_set(error, "the directory %s holds no traces (.old ones and snapshots aside).",
                     path);
}

static void forget_included_bystanders(struct search *search)
{
    struct inputs *inputs = search->inputs;
    size_t kept = 0;

    array_each(bystander, &inputs->bystanders) {
        if (map_find(&search->image_index, bystander->input->file.header.image_id, 0) == MAP_ABSENT)
            inputs->bystanders.items[kept++] = *bystander;
    }
    inputs->bystanders.count = kept;
}

static void forget_outranked_snapshots(struct search *search)
{
    array_each(copy, &search->inputs->snapshots) {
        uint64_t run_id = (*copy)->file.header.run_id;

        if (map_find(&search->whole_runs, run_id, 0) != MAP_ABSENT)
            *map_slot(&search->inputs->named_snapshots, run_id, 0) = MAP_ABSENT;
    }
}

const struct input *inputs_add_snapshot(struct inputs *inputs, const char *path)
{
    struct candidate *candidate = candidate_new(&inputs->strings, path);

    if (!candidate_is_trace(candidate) || candidate->input.file.snapshot.number == 0)
        return NULL;
    include_found(&(struct search){.inputs = inputs}, candidate);
    return &candidate->input;
}

bool inputs_find(struct inputs *inputs, const char *const *paths, size_t count, struct error *error)
{
    struct search search = {.inputs = inputs, .listings.strings = &inputs->strings};
    bool success = true;

    *inputs = (struct inputs){0};
    for (size_t index = 0; index < count && success; index++) {
        struct stat status;

        if (path_is_pipe(paths[index]) || file_is_stream(paths[index]) ||
            file_is_compressed_pack(paths[index]))
            success = add_named_stream(&search, paths[index], error);
        else if (stat(paths[index], &status) == 0 && S_ISDIR(status.st_mode))
            success = add_directory(&search, paths[index], error);
        else
            success = add_file(&search, paths[index], error);
    }
    forget_included_bystanders(&search);
    forget_outranked_snapshots(&search);
    inputs_sort(inputs);
    inputs_find_missing(inputs, &search.listed_runs);

    listings_free(&search.listings);
    map_free(&search.image_index);
    map_free(&search.pack_index);
    map_free(&search.whole_runs);
    map_free(&search.listed_runs);
    return success;
}
