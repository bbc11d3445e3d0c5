#include "analyzer/load/load.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/writer.h"
#include "analyzer/load/closing.h"
#include "analyzer/load/event_rows.h"
#include "analyzer/load/light_threads.h"
#include "analyzer/load/merge.h"
#include "analyzer/load/pairs.h"
#include "analyzer/load/probe_stacks.h"
#include "analyzer/load/span.h"
#include "analyzer/load/topics.h"
#include "analyzer/load/warnings.h"
#include "analyzer/load/without_hooks.h"
#include "analyzer/pack/file.h"
#include "analyzer/ranks/gather.h"
#include "analyzer/ranks/pool.h"
#include "analyzer/read/image_reader.h"
#include "analyzer/read/input_search.h"
#include "analyzer/read/sampled_images.h"
#include "analyzer/read/snapshot_range.h"
#include "analyzer/resolve/checksums.h"
#include "analyzer/transform/order.h"
#include "trace_control.h"

#include <string.h>

static const char *clock_name(enum trace_clock clock)
{
    switch (clock) {
    case TRACE_CLOCK_MONOTONIC:
        return "monotonic";
    case TRACE_CLOCK_TSC:
        return "tsc";
    case TRACE_CLOCK_CNTVCT:
        return "cntvct";
    }
    return "unknown";
}

static void describe_command(struct process *process, struct profile *profile,
                             const struct image *image)
{
    struct writer line = {0}, spaces = {0};

    array_each(argument, &image->arguments) {
        if (argument != image->arguments.items) {
            write_character(&line, ' ');
            write_character(&spaces, '0');
        }
        write_string(&line, *argument);
        for (const char *space = *argument; (space = strchr(space, ' ')); space++)
            write_character(&spaces, '1');
    }
    process->command = intern(&profile->strings, writer_text(&line));
    process->command_spaces = intern(&profile->strings, writer_text(&spaces));
    writer_finish(&spaces);
    writer_finish(&line);
}

static void describe_ending(struct process *process, const struct image *image)
{
    uint32_t ending = image->file.outcome.ending, code = ending & TRACE_ENDING_CODE;

    process->signal = ending & TRACE_ENDING_SIGNAL ? code : 0;
    process->has_exit_status = ending & TRACE_ENDING_STATUS && process->signal == 0;
    process->exit_status = process->has_exit_status ? code : 0;
    if (image_is_running(image))
        process->ending = ENDING_RUNNING;
    else if (ending & TRACE_ENDING_EXEC)
        process->ending = ENDING_EXEC;
    else if (process->signal == 0 && trace_has_ended(&image->file.header, &image->file.outcome))
        process->ending = ENDING_EXIT;
    else if (process->signal == 0 && image->file.header.flags & TRACE_PROCESS_WITHOUT_RUNTIME)
        process->ending = ENDING_UNKNOWN;
    else
        process->ending =
            process->is_snapshot && process->signal == 0 ? ENDING_RUNNING : ENDING_ABRUPT;
}

static struct process describe_process(struct profile *profile, const struct image *image,
                                       const char *path, uint64_t end_ticks)
{
    const struct trace_header *header = &image->file.header;
    const char *program = image->arguments.count ? image->arguments.items[0] : path;
    struct process process = {
        .trace = intern(&profile->strings, path),
        .host = intern(&profile->strings, image->host),
        .program = intern(&profile->strings, file_name_of(program)),
        .clock = intern(&profile->strings, clock_name(header->clock)),
        .run_id = header->run_id,
        .image_id = header->image_id,
        .kernel_start_time = header->kernel_start_time,
        .pid = header->pid,
        .parent_pid = header->parent_pid,
        .rank = header->rank,
        .job_size = header->job_size,
        .job_id = header->job_id,
        .start_unix_ns = amount_of_unsigned(header->start_unix_ns),
        .wall_ns = ticks_to_ns(header, amount_between(header->start_ticks, end_ticks)),
        .dropped_calls = amount_of_unsigned(header->dropped_calls),
        .is_snapshot = header->flags & TRACE_PROCESS_SNAPSHOT,
        .lacks_hooks = image_lacks_hooks(image),
        .others = image->stands_for - (image->stands_for != 0),
    };
    int64_t paused = amount_of_unsigned(trace_paused_ticks(image->pause, end_ticks));

    process.paused_ns = amount_min(ticks_to_ns(header, paused), process.wall_ns);
    describe_command(&process, profile, image);
    describe_ending(&process, image);
    array_each(extra, &image->extras)
        process.counts_lines |= extra->segment.type == TRACE_SEGMENT_COVERAGE;
    array_each(thread, &image->threads)
        amount_add(&process.dropped_calls, amount_of_unsigned(thread->fields.dropped.calls));
    return process;
}

static void add_gauges(struct profile *profile, struct image *image, uint32_t process)
{
    array_each(fields, &image->gauges) {
        const struct image_name *name = image_find_name(image, fields->name);
        struct gauge gauge = {.process = process, .count = (int64_t)fields->count};

        image->damage.lost_names |= !name && !image->file.live;
        if (!name || gauge.count == 0)
            continue;
        gauge.name = intern(&profile->strings, name->text);
        gauge.is_counter = name->kind == TRACE_NAME_COUNTER;
        if (gauge.is_counter) { // the three are not written at one instant
            gauge.last = fields->last;
            gauge.min = amount_min(fields->min, fields->last);
            gauge.max = amount_max(fields->max, fields->last);
        }
        array_append(&profile->gauges, gauge);
    }
}

static bool is_about_calls(const struct load_request *request)
{
    return !(request->topic & (TOPIC_HOLDERS | TOPIC_COVERAGE));
}

static void add_image(struct merger *merger, struct image *image, const char *path,
                      struct topic_recorders *recorders)
{
    struct profile *profile = merger->resolver->profile;
    uint64_t end_ticks = image_end_ticks(image);
    uint32_t process =
        array_append(&profile->processes, describe_process(profile, image, path, end_ticks));

    merger_describe_timing(profile, &image->file.header, &profile->processes.items[process]);
    merge_list_events(profile, image);
    describe_probed_process(image, &profile->processes.items[process]);
    add_gauges(profile, image, process);
    warn_of_image(profile, image, &profile->processes.items[process]);
    if (is_about_calls(recorders->request))
        warn_of_line_counting(profile, &profile->processes.items[process]);
    resolver_enter(merger->resolver, image, process);
    topics_begin_image(recorders, merger->resolver, path);
    image_close_threads(image);
    if (image_is_light(image)) {
        image_join_light_threads(image);
        merger_learn_pairs(merger);
    }
    array_each(thread, &image->threads) {
        merger_add_thread(merger, thread, process);
        if (!topics_need_image(recorders, image))
            image_thread_free(thread);
    }
    merger_forget_pairs(merger);
    warn_of_uncounted_events(profile, process);
    if (image->file.header.rank >= 0)
        resolver_mark_mpi(merger->resolver, profile->processes.items[process].timing);
    topics_end_image(recorders, merger->resolver, path);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE((*(const struct image *const *)left)->file.header.start_ticks,
                   (*(const struct image *const *)right)->file.header.start_ticks);
}

// With the processes that were sampled into its trace, each parent before its children.
static void add_images(struct merger *merger, struct image *image, const char *path,
                       struct topic_recorders *recorders, const struct inputs *inputs,
                       bool others_have_hooks)
{
    const struct load_request *request = recorders->request;
    bool has_hooks = others_have_hooks || image_has_hooks(image);
    bool wants_hooks_only = has_hooks && (request->topic || request->timeline) &&
                            !(image->file.header.probes & (TRACE_PROBE_HEAP | TRACE_PROBE_LOCKS));
    struct image *own = image_has_hooks(image) ? NULL : image_find_sampled(image, 0);
    ARRAY(struct image *) others = {0};

    warn_of_sampling(merger->resolver->profile, image, path, has_hooks);
    if (!own || wants_hooks_only || (has_hooks && image_is_launcher(own)))
        own = image;
    if (has_hooks && (wants_hooks_only ? image_lacks_hooks(own) : image_is_launcher(own))) {
        while (own->threads.count != 0)
            image_thread_free(&own->threads.items[--own->threads.count]);
    }
    add_image(merger, own, path, recorders);
    array_each(other, &image->sampled) {
        if (other->number != 0 && other->threads.count != 0 &&
            !image_is_superseded(other, inputs) && !wants_hooks_only &&
            !(has_hooks && image_is_launcher(other)))
            array_append(&others, other);
    }
    array_sort(&others, compare_starts);
    array_each(other, &others)
        add_image(merger, *other, path, recorders);
    array_free(&others);
}

static bool read_input(struct image *image, const struct input *input, struct profile *profile,
                       struct error *error)
{
    if (!image_read(image, input->path, error))
        return false;
    if (!input->earlier || span_subtract(image, input->earlier, profile, error))
        return true;
    image_free(image);
    return false;
}

static bool needs_pooling(const struct inputs *inputs, const struct load_request *request)
{
    struct map ranks = {0};

    array_each(input, &inputs->files) {
        if ((*input)->file.header.rank >= 0)
            map_number(&ranks, (*input)->file.header.rank, 0);
    }

    bool are_many = ranks.count > MOST_RANKS_APART;

    map_free(&ranks);
    return are_many && !request->keeps_ranks_apart && !request->topic;
}

static int compare_runs(const void *left, const void *right, void *runs)
{
    return COMPARE(map_find(runs, (*(const struct input *const *)left)->file.header.run_id, 0),
                   map_find(runs, (*(const struct input *const *)right)->file.header.run_id, 0));
}

// Runs stay in order of starting.
static void group_by_run(struct inputs *inputs)
{
    struct map runs = {0};

    array_each(input, &inputs->files)
        map_number(&runs, (*input)->file.header.run_id, 0);
    array_sort_with(&inputs->files, compare_runs, &runs);
    map_free(&runs);
}

// `pooler` may be NULL.
static void add_files(struct resolver *resolver, struct inputs *inputs,
                      struct topic_recorders *recorders, struct pooler *pooler)
{
    struct merger merger = {.resolver = resolver,
                            .keeps_every_record = recorders->request->topic != 0};
    bool have_hooks = inputs_have_hooks(inputs);

    array_each(input, &inputs->files) {
        struct image image;
        struct error error = {0};

        progress_report("Reading traces", input - inputs->files.items, inputs->files.count);
        if (read_input(&image, *input, resolver->profile, &error)) {
            add_images(&merger, &image, (*input)->path, recorders, inputs, have_hooks);
            image_free(&image);
        } else { // it changed since it was found
            array_append(&inputs->unusable, intern(&inputs->strings, error.message));
            error_free(&error);
        }
        if (pooler && (input == &array_last(&inputs->files) ||
                       input[1]->file.header.run_id != input[0]->file.header.run_id)) {
            pooler_take(pooler);
            merger_forget_tallies(&merger);
        }
    }
    merger_free(&merger);
}

// An image that another follows in the same process ended by exec.
static void find_execs(struct profile *profile)
{
    struct map latest = {0};

    for (uint32_t index = 0; index < profile->processes.count; index++) {
        const struct process *process = &profile->processes.items[index];
        // Without its start time, a pid identifies a process only within its run.
        uint64_t birth = process->kernel_start_time ? process->kernel_start_time : process->run_id;
        uint32_t *slot =
            map_slot(&latest, trace_hash_word((uintptr_t)process->host, birth), process->pid);

        if (*slot != NONE && profile->processes.items[*slot].ending != ENDING_EXIT)
            profile->processes.items[*slot].ending = ENDING_EXEC;
        *slot = index;
    }
    map_free(&latest);
}

static bool check_for_calls(const struct profile *profile, const struct load_request *request,
                            struct error *error)
{
    const char *name = request->traces[0];
    const char *others = request->trace_count > 1 ? " or the other traces" : "";
    bool running = false, was_paused = false, is_sampled = false;

    if (profile->edges.count > 0 || profile->gauges.count > 0 || !is_about_calls(request))
        return true;
    array_each(process, &profile->processes) {
        is_sampled |= process->lacks_hooks;
        running |= process->ending == ENDING_RUNNING;
        was_paused |= process->paused_ns > 0;
    }
    array_each(thread, &profile->threads)
        was_paused |= thread->was_paused;
    if (profile_lacks_hooks(profile) && profile_probed_metrics(profile).count > 0 && !was_paused)
        return true; // that nothing allocated or waited is an answer
    if (!profile->complete)
        return error_set(error, "no whole call is left in %s%s.", name, others);
    if (profile->span && !was_paused && profile->tallies.count > 0) // light mode's markers
        return true;
    if (profile->span && !was_paused)
        return error_set(error, "there are no calls from %s.", profile->span);
    if (was_paused)
        return error_set(error,
                         "there are no calls in %s%s%s: recording was paused. cprof ctl TRACE "
                         "resume, or cprof_resume in the program, starts it.",
                         name, others, running ? " yet" : "");
    if (is_sampled && profile_has_metric(profile, METRIC_EVENTS)) // none is a result
        return true;
    if (is_sampled)
        return error_set(error,
                         "there are no samples in %s%s%s: the program has hardly used a processor. "
                         "Sample it for longer, or while it works.",
                         name, others, running ? " yet" : "");
    if (profile_is_filtered(profile))
        return error_set(error,
                         "there are no calls in %s%s%s: did CPROF_INCLUDE or CPROF_EXCLUDE leave "
                         "everything out?",
                         name, others, running ? " yet" : "");
    return error_set(error,
                     "there are no calls in %s%s%s: was the program compiled with "
                     "-finstrument-functions or cprof-cc? To sample one that was not, start it "
                     "with cprof run and no option for timing.",
                     name, others, running ? " yet" : "");
}

// If it pools them, the processes are left in order of their runs.
static void load_traces(struct profile *profile, struct inputs *inputs,
                        const struct load_request *request)
{
    struct topic_recorders recorders = {request, topics_asked_for(request),
                                        .is_joined =
                                            request->is_for_pack || inputs->packs.count > 0};
    bool pools = needs_pooling(inputs, request);
    struct resolver resolver;
    struct pooler pooler;

    if (pools) {
        group_by_run(inputs);
        pooler_init(&pooler, profile);
    }
    resolver_init(&resolver, profile, request->symbol_directories, request->symbol_directory_count);
    add_files(&resolver, inputs, &recorders, pools ? &pooler : NULL);
    warn_of_binaries(&resolver);
    warn_of_inputs(profile, inputs);
    warn_of_small_processes(profile, inputs);
    array_each(gap, &inputs->gaps) {
        profile->complete = false;
        profile_warn(profile, "%s", *gap);
    }
    topics_finish(&recorders, &resolver);
    record_checksums(&resolver);
    resolver_free(&resolver);
    if (pools) {
        pooler_take(&pooler);
        pooler_finish(&pooler);
    }
}

static bool load_pack(struct profile *profile, const char *path, const struct load_request *request,
                      struct error *error)
{
    return pack_read(profile, path, error) && topics_take_pack(profile, path, request, error);
}

// The pack's copy is preferred, as the binaries may have changed since. But a process that was
// running then may have gone on.
static void forget_packed_traces(struct inputs *inputs, const struct gathering *packs)
{
    struct map packed = {0};
    size_t kept = 0;

    array_each(pack, &packs->parts) {
        array_each(process, &pack->processes) {
            if (process->ending != ENDING_RUNNING)
                *map_slot(&packed, process->image_id, 0) = 0;
        }
    }
    array_each(input, &inputs->files) {
        if (map_find(&packed, (*input)->file.header.image_id, 0) == NONE)
            inputs->files.items[kept++] = *input;
    }
    inputs->files.count = kept;
    map_free(&packed);
}

static bool load_in_parts(struct profile *profile, struct inputs *inputs,
                          const struct load_request *request, struct error *error)
{
    struct gathering gathering = {.keeps_ranks_apart = request->keeps_ranks_apart};
    struct profile part;
    bool success = true;

    profile_init(&part);
    part.lacks_extremes = profile->lacks_extremes;
    for (size_t index = 0; index < inputs->packs.count && success; index++) {
        progress_report("Reading packs", index, inputs->packs.count);
        success = load_pack(&part, inputs->packs.items[index], request, error) &&
                  gathering_add(&gathering, &part, error);
    }
    forget_packed_traces(inputs, &gathering);
    if (success)
        load_traces(&part, inputs, request);
    success = success && gathering_add(&gathering, &part, error) &&
              gathering_finish(&gathering, profile, error);
    profile_free(&part);
    gathering_free(&gathering);
    return success;
}

static bool load_inputs(struct profile *profile, struct inputs *inputs,
                        const struct load_request *request, struct error *error)
{
    if (inputs->packs.count == 1 && inputs->files.count == 0)
        return load_pack(profile, inputs->packs.items[0], request, error);
    if (inputs->packs.count > 0 || needs_pooling(inputs, request))
        return load_in_parts(profile, inputs, request, error);
    load_traces(profile, inputs, request);
    return true;
}

bool profile_load(struct profile *profile, const struct load_request *request, struct error *error)
{
    struct inputs inputs;

    profile_init(profile);
    profile->lacks_extremes = request->from != NULL;
    for (size_t metric = 0; request->metrics_like && metric < request->metrics_like->metrics.count;
         metric++)
        profile_add_metric(profile, *metric_at(request->metrics_like, metric));

    bool success = inputs_find(&inputs, request->traces, request->trace_count, error) &&
                   inputs_choose_span(&inputs, request->from, request->to, error) &&
                   load_inputs(profile, &inputs, request, error);

    if (success)
        profile->span = intern(&profile->strings, inputs.span);
    profile->is_from_pack = inputs.packs.count > 0;
    inputs_free(&inputs);
    if (!success || !topic_check(profile, request, error))
        return false;
    find_execs(profile);
    profile_order_sites(profile);
    // Naming the callers of pairs meets functions that get no path. A timeline has their numbers.
    if (profile_has_timing(profile, TIMING_LIGHT) && !request->timeline)
        profile_drop_unused_functions(profile);
    if (request->is_for_pack) {
        profile_order_for_pack(profile);
    } else {
        warn_of_endings(profile);
        warn_of_jobs(profile);
    }
    map_free(&profile->path_index); // reports add no paths, and need the memory
    return check_for_calls(profile, request, error);
}
