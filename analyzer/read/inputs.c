// Each directory is listed once and each header read once, however many first files are named.
#include "analyzer/read/inputs.h"

#include "analyzer/base/units.h"
#include "analyzer/pack/file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OLD ".old"

struct candidate {
    struct input input;
    const char *name;
    bool examined, reported;
    enum file_verdict verdict;
    const char *problem;
};

struct listing {
    ARRAY(struct candidate *) candidates;
    int error;
};

struct search {
    struct inputs *inputs;
    ARRAY(struct listing) listings;
    struct map listing_index, image_index, pack_index;
};

static struct candidate *new_candidate(struct search *search, const char *path)
{
    struct candidate *candidate = arena_allocate(&search->inputs->strings.arena, sizeof *candidate);

    candidate->input.path = path;
    candidate->name = file_name_of(path);
    return candidate;
}

static bool is_trace(struct search *search, struct candidate *candidate)
{
    if (!candidate->examined) {
        struct error error = {0};

        candidate->examined = true;
        candidate->verdict = trace_file_open(&candidate->input.file, candidate->input.path, &error);
        if (candidate->verdict == FILE_IS_TRACE)
            trace_file_close(&candidate->input.file);
        candidate->problem = intern(&search->inputs->strings, error.message);
        error_free(&error);
    }
    return candidate->verdict == FILE_IS_TRACE;
}

// `prefix` is empty or ends in a slash. The result is valid until the next call.
static const struct listing *list_directory(struct search *search, const char *prefix)
{
    uint32_t *slot = map_slot(&search->listing_index, (uintptr_t)prefix, 0);

    if (*slot != MAP_ABSENT)
        return &search->listings.items[*slot];

    DIR *directory = opendir(*prefix ? prefix : ".");
    struct listing listing = {.error = directory ? 0 : errno};

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        const char *path = intern_format(&search->inputs->strings, "%s%s", prefix, entry->d_name);

        array_append(&listing.candidates, new_candidate(search, path));
    }
    if (directory)
        closedir(directory);
    *slot = array_append(&search->listings, listing);
    return &search->listings.items[*slot];
}

// Copies may have been made at different moments, or cut.
static bool is_better_copy(const struct trace_file *copy, const struct trace_file *other)
{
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

static void consider_member(struct search *search, const struct trace_header *first,
                            const char *run, struct candidate *candidate)
{
    const char *run_in_name = strstr(candidate->name, run);

    if (!run_in_name && !(first->flags & TRACE_PROCESS_NAMED_BY_PID))
        return;

    // Only the name can tell that a file with a bad header belongs.
    const char *ending = run_in_name ? after_pid(run_in_name + strlen(run)) : NULL;
    bool named_as_member = ending && (*ending == '\0' || strcmp(ending, OLD) == 0);
    const struct trace_file *file = &candidate->input.file;

    if (!is_trace(search, candidate)) {
        if (named_as_member)
            report_unusable(search, candidate);
    } else if (file->header.run_id == first->run_id || (named_as_member && file->header_is_bad)) {
        include(search, &candidate->input);
    }
}

static void consider_bystander(struct search *search, const struct input *first, const char *name,
                               struct candidate *candidate)
{
    const struct trace_header *header = &candidate->input.file.header;
    size_t size = strlen(name);
    const char *ending =
        strncmp(candidate->name, name, size) == 0 ? after_pid(candidate->name + size) : NULL;

    if (!ending || *ending != '\0' || !is_trace(search, candidate) ||
        header->run_id == first->file.header.run_id)
        return;
    // By its end, not its start: of two that start together, the earlier may lose the name.
    if ((uint64_t)ticks_to_unix_ns(header, header->last_ticks) >= first->file.header.start_unix_ns)
        array_append(&search->inputs->bystanders,
                     (struct bystander){&candidate->input, first->path});
}

static void add_run(struct search *search, const struct input *first)
{
    struct stat status;
    bool is_link = lstat(first->path, &status) == 0 && S_ISLNK(status.st_mode);
    char *target = is_link ? realpath(first->path, NULL) : NULL;
    const char *path = target ? target : first->path, *name = file_name_of(path);
    const struct listing *listing =
        list_directory(search, intern_bytes(&search->inputs->strings, path, name - path));
    char run[17];

    snprintf(run, sizeof run, "%016" PRIx64, first->file.header.run_id);
    array_each(candidate, &listing->candidates) {
        consider_member(search, &first->file.header, run, *candidate);
        consider_bystander(search, first, name, *candidate);
    }
    free(target);
}

// False if the file is not a pack. `path` is interned.
static bool add_pack(struct search *search, const char *path)
{
    if (!file_has_pack_magic(path))
        return false;

    uint32_t *slot = map_slot(&search->pack_index, (uintptr_t)path, 0);

    if (*slot == MAP_ABSENT)
        *slot = array_append(&search->inputs->packs, path);
    return true;
}

static bool add_file(struct search *search, const char *path, struct error *error)
{
    struct candidate *candidate = new_candidate(search, intern(&search->inputs->strings, path));

    if (!is_trace(search, candidate))
        return add_pack(search, candidate->input.path) ||
               error_set(error, "%s", candidate->problem);
    include(search, &candidate->input);
    if (candidate->input.file.header.flags & TRACE_PROCESS_FIRST)
        add_run(search, &candidate->input);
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

static bool add_directory(struct search *search, const char *path, struct error *error)
{
    const char *slash = *file_name_of(path) ? "/" : "", *problem = NULL;
    const struct listing *listing =
        list_directory(search, intern_format(&search->inputs->strings, "%s%s", path, slash));
    bool found = false;

    if (listing->error)
        return error_set(error, "cannot list %s: %s", path, strerror(listing->error));
    array_each(item, &listing->candidates) {
        struct candidate *candidate = *item;

        if (is_old(candidate->name))
            continue;
        if (is_trace(search, candidate)) {
            include(search, &candidate->input);
            found = true;
        } else if (candidate->verdict == FILE_IS_UNUSABLE) {
            report_unusable(search, candidate);
            problem = candidate->problem;
        }
    }
    if (!found && problem)
        return error_set(error, "%s", problem);
    return found || add_listed_packs(search, listing) ||
           error_set(error, "the directory %s holds no traces (.old ones aside).", path);
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct input *left = *(const struct input *const *)left_item;
    const struct input *right = *(const struct input *const *)right_item;
    int order = COMPARE(left->file.header.start_unix_ns, right->file.header.start_unix_ns);

    return order ? order : strcmp(left->path, right->path);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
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

bool inputs_find(struct inputs *inputs, const char *const *paths, size_t count, struct error *error)
{
    struct search search = {.inputs = inputs};
    bool success = true;

    *inputs = (struct inputs){0};
    for (size_t index = 0; index < count && success; index++) {
        struct stat status;

        if (stat(paths[index], &status) == 0 && S_ISDIR(status.st_mode))
            success = add_directory(&search, paths[index], error);
        else
            success = add_file(&search, paths[index], error);
    }
    forget_included_bystanders(&search);
    array_sort(&inputs->files, compare_starts);
    array_sort(&inputs->packs, compare_paths);

    array_each(listing, &search.listings)
        array_free(&listing->candidates);
    array_free(&search.listings);
    map_free(&search.listing_index);
    map_free(&search.image_index);
    map_free(&search.pack_index);
    return success;
}

void inputs_free(struct inputs *inputs)
{
    array_free(&inputs->files);
    array_free(&inputs->packs);
    array_free(&inputs->unusable);
    array_free(&inputs->bystanders);
    string_pool_free(&inputs->strings);
}
