#include "analyzer/load/topics.h"

#include "analyzer/coverage/survey.h"
#include "analyzer/load/holders.h"
#include "analyzer/model/pattern.h"
#include "analyzer/model/schema.h"
#include "analyzer/timeline/survey.h"

#define TIMELINE_ADVICE "Record a timeline with `cprof run --timeline`, or with CPROF_TIMELINE=1."

// Only the watched functions are asked for, beside a report of the profile.
static bool wants_only_watches(const struct load_request *request)
{
    return request->shows_watches && !request->topic && !request->is_for_pack;
}

bool topics_need_image(const struct topic_recorders *recorders, const struct image *image)
{
    return image->file.header.probes & TRACE_PROBE_WATCH ||
           (recorders->topics && !wants_only_watches(recorders->request));
}

static bool reads_timeline(const struct topic_recorders *recorders, const struct resolver *resolver)
{
    return recorders->topics & TOPIC_TIMELINE && topics_need_image(recorders, resolver->image) &&
           resolver->profile->processes.items[resolver->process].has_timeline;
}

void topics_begin_image(struct topic_recorders *recorders, struct resolver *resolver,
                        const char *path)
{
    struct process *process = &resolver->profile->processes.items[resolver->process];

    process->topics = recorders->topics;
    process->is_watching = resolver->image->file.header.probes & TRACE_PROBE_WATCH;
    process->has_timeline =
        process->is_watching || (resolver->image->file.header.probes & TRACE_PROBE_TIMELINE &&
                                 process->timing != TIMING_LIGHT);
    if (reads_timeline(recorders, resolver))
        timeline_begin_image(&recorders->timeline, resolver, path);
}

void topics_end_image(struct topic_recorders *recorders, struct resolver *resolver,
                      const char *path)
{
    const struct process *process = &resolver->profile->processes.items[resolver->process];

    if (process->is_watching)
        watches_mark_functions(resolver, path);
    if (reads_timeline(recorders, resolver))
        timeline_end_image(&recorders->timeline, resolver, !recorders->is_joined);
    if (recorders->topics & TOPIC_HOLDERS && process->probes & PROBE_LEAKS)
        add_holders(resolver, path);
    if (recorders->topics & TOPIC_COVERAGE)
        evidence_add_image(&recorders->coverage.evidence, resolver, path);
}

static void set_excerpt(struct timeline *timeline, const struct profile *profile,
                        const struct excerpt_request *request, struct sought_calls *calls)
{
    if (request->call != 0)
        timeline_excerpt_call(timeline, profile, calls, request->call);
    else if (request->has_since || request->has_until)
        timeline->excerpt = (struct timeline_excerpt){
            .is_set = true,
            .since_ns = request->has_since ? request->since_ns : INT64_MIN,
            .until_ns = request->has_until ? request->until_ns : INT64_MAX};
    if (timeline->excerpt.is_set)
        timeline_survey_excerpt(timeline);
}

static void warn_of_empty_watches(const struct timeline *timeline, struct profile *profile)
{
    const char *patterns = NULL;
    bool has_match = false, has_calls = false;

    array_each(recording, &timeline->recordings) {
        patterns = patterns ?: recording->watches.kept.patterns;
        has_match |= recording->watches.kept.matched > 0;
        has_calls |= recording->watches.all.count > 0;
    }
    if (!patterns || has_calls)
        return;

    struct nearest_name nearest = pattern_seek_nearest(patterns);
    struct error problem = {0};

    pattern_consider_functions(&nearest, profile);
    error_set(&problem,
              has_match ? "No function of --watch '%s' was called with its hooks. One that is "
                          "inlined, excluded, or compiled without cprof-cc, has none."
                        : "--watch '%s' matched no function.",
              patterns);
    error_suggest(&problem, "", has_match ? NULL : nearest.name);
    profile_warn_of_topic(profile, TOPIC_TIMELINE, false, problem.message);
}

static void finish_timeline(struct topic_recorders *recorders, struct profile *profile)
{
    const struct load_request *request = recorders->request;
    struct timeline *timeline = &recorders->timeline;
    bool is_as_pack = recorders->is_joined || wants_only_watches(request);
    struct sought_calls calls = {0};

    timeline_finish(timeline, profile, is_as_pack ? &(struct filter){0} : request->filter);
    warn_of_empty_watches(timeline, profile);

    bool *marks = is_as_pack ? timeline_choose_watched(timeline)
                             : timeline_choose(timeline, request->functions);
    struct duration_request durations = {.functions = wants_only_watches(request) ? marks : NULL,
                                         .slow_calls = PACKED_SLOW_CALLS,
                                         .keeps_processes_apart = true,
                                         .functions_with_parts = marks,
                                         .calls_with_parts = PACKED_SLOW_CALLS};

    if (!is_as_pack)
        durations = (struct duration_request){marks,
                                              .ranks_together = marks != NULL,
                                              .slow_calls = marks ? request->slow_calls : 1,
                                              .functions_with_parts =
                                                  request->calls_with_parts > 0 ? marks : NULL,
                                              .calls_with_parts = request->calls_with_parts,
                                              .picked_call = request->excerpt.call};
    timeline_survey(timeline, profile,
                    request->timeline && request->excerpt.call == 0 ? NULL : &durations, &calls);
    if (request->timeline) {
        set_excerpt(timeline, profile, &request->excerpt, &calls);
        *request->timeline = *timeline;
    } else {
        if (request->is_for_pack || request->shows_watches || request->calls_with_parts > 0)
            timeline_inspect(timeline, profile, &calls);
        timeline_free(timeline);
    }
    array_free(&calls.calls);
    free(marks);
}

void topics_finish(struct topic_recorders *recorders, struct resolver *resolver)
{
    if (recorders->timeline.recordings.count > 0)
        finish_timeline(recorders, resolver->profile);
    if (recorders->topics & TOPIC_COVERAGE && resolver->profile->processes.count > 0)
        coverage_survey(&recorders->coverage, resolver);
    coverage_free(&recorders->coverage);
}

const char *filter_of_calls(const struct filter *filter)
{
    static const enum filter_kind kinds[] = {FILTER_THREAD, FILTER_FOCUS, FILTER_IGNORE};

    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (filter->patterns[kinds[index]].count > 0)
            return filter_option(kinds[index]);
    }
    return NULL;
}

uint32_t topics_asked_for(const struct load_request *request)
{
    return request->is_for_pack ? ALL_TOPICS
                                : request->topic | (request->shows_watches ? TOPIC_TIMELINE : 0);
}

bool topics_take_pack(struct profile *pack, const char *path, const struct load_request *request,
                      struct error *error)
{
    if (request->timeline)
        return error_set(
            error, "%s is a pack, and this report needs the traces themselves. " TIMELINE_ADVICE,
            path);
    if (!profile_has_topics(pack, request->topic))
        return error_set(error,
                         "%s is a pack without the tables that this report needs. Name its traces "
                         "in its place, or make a new pack of those alone.",
                         path);
    if (request->topic == TOPIC_TIMELINE && filter_of_calls(request->filter))
        return error_set(error,
                         "%s is a pack, which keeps durations only by process and function, so "
                         "%s needs the traces themselves.",
                         path, filter_of_calls(request->filter));
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (schemas[table].topic & ~topics_asked_for(request))
            array_free(profile_rows(pack, table));
    }
    return true;
}

static bool check_timeline(struct profile *profile, const struct load_request *request,
                           struct error *error)
{
    int64_t without = 0;

    if (profile_lacks_hooks(profile))
        return error_set(error, "a timeline " NEEDS_HOOKS " " TIMELINE_ADVICE);
    if (request->needs_watches && !profile_is_watching(profile))
        return error_set(error, "no function was watched: record with cprof run --watch PATTERN.");
    if (profile->timeline_limits.count == 0)
        return error_set(error, "%s has no timeline. " TIMELINE_ADVICE "%s",
                         profile->processes.count && !profile->is_from_pack
                             ? profile->processes.items[0].trace
                             : request->traces[0],
                         profile_is_light(profile)
                             ? " Light mode cannot record that, so leave out --light, or time "
                               "chosen functions with --watch."
                             : "");
    if ((request->needs_watches || (profile_is_light(profile) && !request->timeline)) &&
        filter_of_calls(request->filter))
        return error_set(error,
                         "a watched function's calls are summed for each process, so %s does not "
                         "apply to this view.",
                         filter_of_calls(request->filter));
    array_each(process, &profile->processes)
        without += !process->has_timeline;
    if (without > 0)
        profile_warn(profile, "%s %s no timeline, and %s left out.", readable_count(without).text,
                     plural(without, "process has", "processes have"),
                     plural(without, "is", "are"));
    return true;
}

static bool check_holders(const struct profile *profile, struct error *error)
{
    uint32_t probes = 0;

    array_each(process, &profile->processes)
        probes |= process->probes;
    if (!(probes & (PROBE_HEAP | PROBE_LEAKS)))
        return error_set(error, "the heap was not recorded: record with cprof run --heap.%s",
                         light_mode_caveat(profile));
    return probes & PROBE_LEAKS ||
           error_set(error, "the heap was not scanned, which happens only at a normal exit. "
                            "--metric live_bytes shows what was allocated and not freed.");
}

static bool check_coverage(const struct profile *profile, struct error *error)
{
    if (!profile_has_topics(profile, TOPIC_COVERAGE))
        return error_set(error,
                         "a pack shares some but not all of its processes with another input, so "
                         "their coverage cannot be added up. Name each process once.");
    return (profile->covered_functions.count > 0 && profile->coverage_limits.count > 0) ||
           error_set(error, "no code with hooks was found: coverage needs the binaries that "
                            "ran, compiled with -finstrument-functions or cprof-cc.");
}

bool topic_check(struct profile *profile, const struct load_request *request, struct error *error)
{
    enum topic topic = request->topic;

    if (topic == TOPIC_TIMELINE && !check_timeline(profile, request, error))
        return false;
    array_each(warning, &profile->topic_warnings) {
        if (warning->topic != topic &&
            !(request->shows_watches && warning->topic == TOPIC_TIMELINE))
            continue;
        profile->complete &= !warning->is_loss;
        profile_warn(profile, "%s", warning->text);
    }
    if (topic == TOPIC_HOLDERS)
        return check_holders(profile, error);
    return topic != TOPIC_COVERAGE || check_coverage(profile, error);
}
