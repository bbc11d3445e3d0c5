#include "analyzer/transform/filter.h"

#include "analyzer/model/sites.h"
#include "analyzer/transform/inlines.h"

#include <string.h>

typedef bool marker(const struct pattern *pattern, const struct profile *profile, bool *marks);

// A pattern of digits is an id, and 12 must not find 123.
static bool is_number(const struct pattern *pattern)
{
    return *pattern->text && pattern->text[strspn(pattern->text, "0123456789")] == '\0';
}

static bool mark_by_thread(const struct pattern *pattern, const struct profile *profile,
                           bool by_process, bool *marks)
{
    const char **names = memory_allocate(profile->threads.count, sizeof *names);
    bool found = false;

    for (size_t index = 0; index < profile->threads.count; index++) {
        const struct thread *thread = &profile->threads.items[index];
        const struct process *process = &profile->processes.items[thread->process];

        if (!is_number(pattern))
            names[index] = by_process ? process->program : thread->name;
        else if (strtoull(pattern->text, NULL, 10) == (by_process ? process->pid : thread->tid))
            found = marks[index] = true;
    }
    found |= pattern_mark(pattern, names, profile->threads.count, marks);
    free(names);
    return found;
}

static bool mark_threads(const struct pattern *pattern, const struct profile *profile, bool *marks)
{
    return mark_by_thread(pattern, profile, false, marks);
}

static bool mark_processes(const struct pattern *pattern, const struct profile *profile,
                           bool *marks)
{
    return mark_by_thread(pattern, profile, true, marks);
}

static bool mark_modules(const struct pattern *pattern, const struct profile *profile, bool *marks)
{
    const char **names = memory_allocate(profile->functions.count, sizeof *names);

    for (size_t index = 0; index < profile->functions.count; index++) {
        uint32_t module = profile->functions.items[index].module;

        if (module != NONE)
            names[index] = strchr(pattern->text, '/') ? profile->modules.items[module].path
                                                      : profile->modules.items[module].name;
    }

    bool found = pattern_mark(pattern, names, profile->functions.count, marks);

    free(names);
    return found;
}

// The marks of the functions are followed by those of the inlined functions.
static bool mark_with_inlined(const struct pattern *pattern, const struct profile *profile,
                              bool *marks)
{
    struct profile all = profile_with_inlined_functions(profile);
    bool found = pattern_mark_functions(pattern, &all, marks);

    array_free(&all.functions);
    return found;
}

static bool *allocate_function_marks(const struct profile *profile)
{
    return memory_allocate(profile->functions.count + profile->inlined_functions.count,
                           sizeof(bool));
}

bool filter_fail(const struct pattern *pattern, const char *option, const struct profile *profile,
                 struct error *error)
{
    bool *marks = allocate_function_marks(profile);
    bool is_inlined = mark_with_inlined(pattern, profile, marks);

    free(marks);
    if (!is_inlined) {
        struct nearest_name nearest = pattern_seek_nearest(pattern->text);
        struct profile all = profile_with_inlined_functions(profile);

        pattern_consider_functions(&nearest, &all);
        array_free(&all.functions);
        return pattern_fail(pattern, option, "function", error) ||
               error_suggest(error, "", nearest.name);
    }
    return error_set(error,
                     "%s '%s' matches only inlined functions. --inlines makes frames of them, "
                     "though not on a timeline.",
                     option, pattern->text);
}

static const struct {
    const char *option, *noun;
    marker *mark;
    bool marks_threads; // else functions
    bool selects;       // nothing is left unless it matches
} kinds[FILTER_KIND_COUNT] = {
    [FILTER_THREAD] = {"--thread", "thread", mark_threads, true, true},
    [FILTER_PROCESS] = {"--process", "process", mark_processes, true, true},
    [FILTER_MODULE] = {"--module", "module with functions", mark_modules, false, true},
    [FILTER_FOCUS] = {"--focus", "function", pattern_mark_functions, false, true},
    [FILTER_IGNORE] = {"--ignore", "function", pattern_mark_functions, false, false},
    [FILTER_HIDE] = {"--hide", "function", mark_with_inlined, false, false},
};

const char *filter_option(enum filter_kind kind)
{
    return kinds[kind].option;
}

static void fail_kind(const struct pattern *pattern, enum filter_kind kind,
                      const struct profile *profile, struct error *error)
{
    struct nearest_name nearest = pattern_seek_nearest(is_number(pattern) ? "" : pattern->text);

    if (kind == FILTER_THREAD) {
        array_each(thread, &profile->threads)
            nearest_name_consider(&nearest, thread->name);
    } else if (kind == FILTER_PROCESS) {
        array_each(process, &profile->processes)
            nearest_name_consider(&nearest, process->program);
    } else if (kind == FILTER_MODULE) {
        array_each(function, &profile->functions) {
            if (function->module != NONE)
                nearest_name_consider(&nearest, profile->modules.items[function->module].name);
        }
    } else {
        filter_fail(pattern, kinds[kind].option, profile, error);
        return;
    }
    pattern_fail(pattern, kinds[kind].option, kinds[kind].noun, error);
    error_suggest(error, "", nearest.name);
}

// Leaves `*marks` NULL if the filter has no pattern of this kind.
static bool mark_kind(struct profile *profile, const struct filter *filter, enum filter_kind kind,
                      bool **marks, struct error *error)
{
    bool any_found = false;

    if (filter->patterns[kind].count == 0)
        return true;
    *marks = kinds[kind].marks_threads ? memory_allocate(profile->threads.count, sizeof(bool))
                                       : allocate_function_marks(profile);
    array_each(pattern, &filter->patterns[kind]) {
        bool is_last = pattern == &array_last(&filter->patterns[kind]);

        if (kinds[kind].mark(*pattern, profile, *marks)) {
            any_found = true;
            continue;
        }
        fail_kind(*pattern, kind, profile, error);
        if (kinds[kind].selects && is_last && !any_found)
            return false;
        profile_warn(profile, "%s", error->message);
        error_free(error);
    }
    return true;
}

bool filter_has_ids(const struct filter *filter)
{
    for (int kind = 0; kind < FILTER_KIND_COUNT; kind++) {
        array_each(pattern, &filter->patterns[kind]) {
            if (kinds[kind].marks_threads && is_number(*pattern))
                return true;
        }
    }
    return false;
}

// Whether each thread is marked as its holder is. `marks` may be NULL.
static bool keeps_groups_whole(const struct profile *profile, const bool *marks,
                               struct error *error)
{
    for (uint32_t index = 0; marks && index < profile->threads.count; index++) {
        uint32_t holder = thread_holder(profile, index);

        if (marks[index] != marks[holder])
            return error_set(error,
                             "--thread picks some but not all of %u threads that came and went, "
                             "and whose calls were counted together. Pick them all, or --focus on "
                             "a function; a run with a timeline keeps every thread apart.",
                             profile->threads.items[holder].group_size);
    }
    return true;
}

bool filter_mark(struct profile *profile, const struct filter *filter, struct reduction *reduction,
                 struct error *error)
{
    bool *marks[FILTER_KIND_COUNT] = {0};
    bool success = !(filter_has_ids(filter) && profile_is_pooled(profile)) ||
                   error_set(error, "the ranks in this pack are pooled, so no pid or tid can be "
                                    "picked out. Name that rank's own trace.");

    for (int kind = 0; kind < FILTER_KIND_COUNT && success; kind++)
        success = mark_kind(profile, filter, kind, &marks[kind], error);
    success = success && keeps_groups_whole(profile, marks[FILTER_THREAD], error);

    bool *threads = marks[FILTER_THREAD], *processes = marks[FILTER_PROCESS];
    bool *modules = marks[FILTER_MODULE], *hidden = marks[FILTER_HIDE];

    for (size_t index = 0; threads && processes && index < profile->threads.count; index++)
        threads[index] &= processes[index];
    for (size_t index = 0; modules && index < profile->functions.count; index++)
        modules[index] = !modules[index] || (hidden && hidden[index]);
    *reduction = (struct reduction){.kept_threads = threads ? threads : processes,
                                    .focused = marks[FILTER_FOCUS],
                                    .ignored = marks[FILTER_IGNORE],
                                    .hidden = modules ? modules : hidden,
                                    .places_hidden_time = hidden != NULL};
    free(threads ? processes : NULL);
    free(modules ? hidden : NULL);
    return success;
}

void reduction_free(struct reduction *reduction)
{
    free((void *)reduction->kept_threads);
    free((void *)reduction->focused);
    free((void *)reduction->ignored);
    free((void *)reduction->hidden);
}

static bool *mark_all(const struct profile *profile, const struct filter *filter,
                      enum filter_kind kind)
{
    bool *marks = allocate_function_marks(profile);

    array_each(pattern, &filter->patterns[kind])
        mark_with_inlined(*pattern, profile, marks);
    return marks;
}

// Stacks are judged before functions are hidden, so one that is to judge them stays until then.
static void hide_inlined(struct profile *profile, const struct filter *filter)
{
    size_t first = profile->functions.count;
    bool *hidden = mark_all(profile, filter, FILTER_HIDE);

    for (int kind = FILTER_FOCUS; filter->shows_inlined && kind <= FILTER_IGNORE; kind++) {
        bool *judges = mark_all(profile, filter, kind);

        for (size_t index = first; index < first + profile->inlined_functions.count; index++)
            hidden[index] &= !judges[index];
        free(judges);
    }
    profile_hide_inlined(profile, hidden + first);
    free(hidden);
}

static bool reduce_by(struct profile *profile, const struct filter *filter, struct error *error)
{
    struct reduction reduction;
    bool success = filter_mark(profile, filter, &reduction, error);

    if (success &&
        (reduction.kept_threads || reduction.focused || reduction.ignored || reduction.hidden)) {
        profile_reduce(profile, &reduction);
        success = profile->tallies.count > 0 || error_set(error, "the filters leave no calls.");
    }
    reduction_free(&reduction);
    return success;
}

bool profile_filter(struct profile *profile, const struct filter *filter, struct error *error)
{
    // A timeline has no inlined calls, and was filtered without them.
    bool has_timeline = profile->timeline_limits.count > 0;

    if (filter->patterns[FILTER_HIDE].count > 0)
        hide_inlined(profile, filter);
    if (filter->shows_inlined && !has_timeline)
        profile_show_inlined(profile);
    if (!reduce_by(profile, filter, error))
        return false;
    if (filter->shows_inlined && has_timeline)
        profile_show_inlined(profile);
    return true;
}

// Samples are noisy, but what `--heap` and `--locks` count is exact with or without hooks.
static bool is_only_sampled(const struct process *process)
{
    return process->lacks_hooks && !(process->probes & (PROBE_HEAP | PROBE_LOCKS));
}

void profile_keep_hooked(struct profile *profile)
{
    bool *threads = memory_allocate(profile->threads.count, sizeof *threads), has_others = false;
    bool *processes = memory_allocate(profile->processes.count, sizeof *processes);
    struct map runs = {0};

    for (size_t index = 0; index < profile->processes.count; index++) {
        const struct process *process = &profile->processes.items[index];
        size_t known = runs.count;

        processes[index] =
            map_number(&runs, process->run_id, 0) == known || !is_only_sampled(process);
        has_others |= is_only_sampled(process);
    }
    for (size_t index = 0; index < profile->threads.count; index++)
        threads[index] =
            !is_only_sampled(&profile->processes.items[profile->threads.items[index].process]);
    if (has_others && !profile_lacks_hooks(profile))
        profile_reduce(profile,
                       &(struct reduction){.kept_threads = threads, .kept_processes = processes});
    map_free(&runs);
    free(threads);
    free(processes);
}

void filter_free(struct filter *filter)
{
    for (int kind = 0; kind < FILTER_KIND_COUNT; kind++) {
        array_each(pattern, &filter->patterns[kind])
            pattern_destroy(*pattern);
        array_free(&filter->patterns[kind]);
    }
}
