// The Trace Event Format, for Perfetto and chrome://tracing.
//
// A call is a "B" and an "E" event, not one "X": they can be written as they come, and viewers nest
// them rightly even when several share a nanosecond.
#include "analyzer/base/values.h"
#include "analyzer/encode/escape.h"
#include "analyzer/export/format.h"
#include "analyzer/export/labels.h"
#include "analyzer/timeline/excerpt.h"
#include "analyzer/views/durations.h"

enum {
    MOST_CALLS_FOR_VIEWERS = 5000000,
    FIRST_SPARE_ID = 1 << 22, // Linux gives out no pid or tid so high
    NS_PER_US = 1000,
};

struct chrome {
    struct writer *out;
    const struct export_options *options;
    struct timeline *timeline;
    struct labels labels;
    struct map taken_ids;
    uint32_t spare_ids;
    uint32_t pid;        // as the viewer knows the process being written
    struct writer place; // its thread's members of an event
    bool has_events, has_cut_calls;
};

// Viewers would merge the images of an exec, and the processes of two hosts that share a pid.
static uint32_t unique_id(struct chrome *chrome, uint32_t id)
{
    uint32_t *slot = map_slot(&chrome->taken_ids, id, 0);
    bool is_free = *slot == NONE && id != 0 && id < FIRST_SPARE_ID;

    *slot = 0;
    return is_free ? id : FIRST_SPARE_ID + chrome->spare_ids++;
}

static void move_to_thread(struct chrome *chrome, uint32_t tid)
{
    writer_cut(&chrome->place, 0);
    write_format(&chrome->place, "\",\"pid\":%u,\"tid\":%u,\"ts\":", chrome->pid, tid);
}

static void write_microseconds(struct writer *out, int64_t ns)
{
    int64_t whole = amount_max(ns, 0) / NS_PER_US, part = amount_max(ns, 0) % NS_PER_US;

    write_integer(out, whole);
    write_bytes(out, (char[]){'.', '0' + part / 100, '0' + part / 10 % 10, '0' + part % 10}, 4);
}

// Leaves the event open for more members.
static void begin_event(struct chrome *chrome, char phase, const char *category, const char *name,
                        int64_t ns)
{
    write_string(chrome->out, chrome->has_events ? ",\n{\"ph\":\"" : "{\"ph\":\"");
    write_character(chrome->out, phase);
    write_bytes(chrome->out, chrome->place.bytes.items, chrome->place.bytes.count);
    write_microseconds(chrome->out, ns);
    write_string(chrome->out, ",\"cat\":\"");
    write_string(chrome->out, category);
    write_string(chrome->out, "\",\"name\":");
    write_json_string(chrome->out, name);
    chrome->has_events = true;
}

static void end_with_text(struct chrome *chrome, const char *key, const char *text)
{
    write_format(chrome->out, ",\"args\":{\"%s\":", key);
    write_json_string(chrome->out, text);
    write_string(chrome->out, "}}");
}

static void write_name(struct chrome *chrome, const char *of, const char *name)
{
    begin_event(chrome, 'M', "__metadata", of, 0);
    end_with_text(chrome, "name", name);
}

static void write_instant(struct chrome *chrome, const char *category, const char *name, int64_t ns)
{
    begin_event(chrome, 'I', category, name, ns);
    write_string(chrome->out, ",\"s\":\"t\"}");
}

static void write_counter(struct chrome *chrome, const char *name, const char *unit,
                          const struct step *step)
{
    begin_event(chrome, 'C', step->kind == STEP_COUNTER ? "counter" : "process", name, step->at_ns);
    write_format(chrome->out, ",\"args\":{\"%s\":", unit);
    write_integer(chrome->out, step->value);
    write_string(chrome->out, "}}");
}

static void write_wait(struct chrome *chrome, const char *key, int64_t ns)
{
    if (ns == 0)
        return;
    write_format(chrome->out, ",\"%s\":", key);
    write_integer(chrome->out, ns);
}

static void write_value_string(struct writer *out, const struct value *value)
{
    struct writer text = {0};

    write_value(&text, value);
    write_json_string(out, writer_text(&text));
    writer_finish(&text);
}

// All are strings: a viewer would round a large number.
static void write_values(struct chrome *chrome, const struct step *step)
{
    const struct call_values *values = step->values;
    struct value_reader reader =
        values_of_arguments(values->signature, values->arguments, values->arguments_size);
    char *result = step->how == CALL_ENDED ? call_result_text(values) : NULL;
    struct value value;

    write_string(chrome->out, ",\"arguments\":{");
    for (const char *comma = ""; value_next(&reader, &value); comma = ",") {
        write_string(chrome->out, comma);
        write_json_string(chrome->out, signature_text(values->signature, value.parameter->name));
        write_character(chrome->out, ':');
        write_value_string(chrome->out, &value);
    }
    write_character(chrome->out, '}');
    if (result) {
        write_string(chrome->out, ",\"result\":");
        write_json_string(chrome->out, result);
    }
    free(result);
}

static void write_call(struct chrome *chrome, const struct step *step)
{
    static const char *const endings[] = {[CALL_ENDED] = "}}",
                                          [CALL_SUSPENDED] = ",\"end\":\"suspended\"}}",
                                          [CALL_UNFINISHED] = ",\"end\":\"still open\"}}",
                                          [CALL_LOST] = ",\"end\":\"unknown\"}}"};
    enum function_kind kind = chrome->timeline->whole.functions.items[step->function].kind;

    begin_event(chrome, step->kind == STEP_BEGIN ? 'B' : 'E', function_kind_names[kind],
                chrome->labels.functions[step->function], step->at_ns);
    if (step->kind == STEP_END && step->how == CALL_GOES_ON) {
        end_with_text(chrome, "end", "later");
    } else if (step->kind == STEP_END) {
        write_string(chrome->out, ",\"args\":{\"duration_ns\":");
        write_integer(chrome->out, step->duration_ns);
        write_wait(chrome, "blocked_ns", step->blocked_ns);
        write_wait(chrome, "preempted_ns", step->preempted_ns);
        if (step->values && chrome->options->keeps_arguments)
            write_values(chrome, step);
        if (step->is_cut)
            write_format(chrome->out, ",\"duration\":\">%s\",\"end\":\"tail call\"",
                         readable_duration(step->duration_ns).text);
        chrome->has_cut_calls |= step->is_cut;
        write_string(chrome->out, endings[step->how]);
    } else if (step->opening == TRACE_OPENING_ENTERED) {
        write_character(chrome->out, '}');
    } else {
        end_with_text(chrome, "start", "earlier");
    }
}

static void write_step(void *context, const struct step *step)
{
    struct chrome *chrome = context;

    switch (step->kind) {
    case STEP_BEGIN:
    case STEP_END:
        write_call(chrome, step);
        break;
    case STEP_GAP:
        write_instant(chrome, "thread", "events are missing", step->at_ns);
        break;
    case STEP_MARK:
        write_instant(chrome, "mark", step->name, step->at_ns);
        break;
    case STEP_COUNTER:
        write_counter(chrome, step->name, "value", step);
        break;
    case STEP_BLOCKED:
    case STEP_PREEMPTED:
    case STEP_ARGUMENTS:
        break;
    case STEP_CPU_NS:
        write_counter(chrome, "CPU time", "ns", step);
        break;
    case STEP_RESIDENT_BYTES:
        write_counter(chrome, "Resident memory", "bytes", step);
        break;
    case STEP_PAGE_FAULTS:
        write_counter(chrome, "Page faults", "count", step);
        break;
    }
}

static size_t levels_shown(const struct export_options *options)
{
    return options->depth == 0 || options->depth > MOST_VIEWER_LEVELS ? MOST_VIEWER_LEVELS
                                                                      : options->depth;
}

// What the viewers' limit leaves out that --depth would not have, in words; or NULL. The caller
// frees it.
static char *describe_deep_calls(const struct export_options *options)
{
    int64_t count = options->timeline->deep_calls;

    if (count == 0 || levels_shown(options) == options->depth)
        return NULL;
    return memory_format(
        "%s %s deeper than %d levels %s left out, since Perfetto cannot show more. "
        "--focus, --hide or --function with --call brings deep calls nearer the top.",
        readable_count(count).text, plural(count, "call", "calls"), MOST_VIEWER_LEVELS,
        plural(count, "is", "are"));
}

static void write_thread_event(struct chrome *chrome, const char *name, int64_t ns)
{
    if (timeline_shows_moment(chrome->timeline, ns))
        write_instant(chrome, "thread", name, ns);
}

// Any thread may have read the process's counters, so those that are filtered out are walked too.
static void write_thread(struct chrome *chrome, struct recording *recording,
                         const struct track *track, uint32_t tid)
{
    const char *name = chrome->timeline->whole.threads.items[track->thread].name;
    bool is_kept = track->is_in_excerpt;

    move_to_thread(chrome, tid);
    if (is_kept) {
        write_name(chrome, "thread_name", *name ? name : "thread");
        write_thread_event(chrome, "thread start", axis_ns(&recording->axis, track->start_ticks));
    }
    walk_excerpt(&(struct walk){chrome->timeline, recording, track, write_step, chrome,
                                .depth = levels_shown(chrome->options), .shows_all_counters = true,
                                .out = chrome->out});
    if (is_kept && track->has_ended)
        write_thread_event(chrome, "thread end", axis_ns(&recording->axis, track->end_ticks));
}

static void write_process_name(struct chrome *chrome, const struct process *process)
{
    struct writer name = {0};

    write_string(&name, process->program);
    if (process->rank >= 0)
        write_format(&name, " (rank %d)", process->rank);
    if (chrome->pid != process->pid)
        write_format(&name, " (pid %u)", process->pid);
    write_name(chrome, "process_name", writer_text(&name));
    writer_finish(&name);
}

static void write_process(struct chrome *chrome, struct recording *recording)
{
    const struct profile *whole = &chrome->timeline->whole;
    const struct process *process = &whole->processes.items[recording->process];
    bool has_main_thread = false;

    chrome->pid = unique_id(chrome, process->pid);
    move_to_thread(chrome, chrome->pid);
    write_process_name(chrome, process);
    array_each(module, &recording->modules) {
        if (!timeline_shows_moment(chrome->timeline, axis_ns(&recording->axis, module->ticks)))
            continue;
        begin_event(chrome, 'I', "module", file_name_of(module->path),
                    axis_ns(&recording->axis, module->ticks));
        write_string(chrome->out, ",\"s\":\"p\"");
        end_with_text(chrome, "path", module->path);
    }
    array_each(track, &recording->tracks) {
        uint32_t tid = whole->threads.items[track->thread].tid;
        bool is_main = tid == process->pid && !has_main_thread;

        has_main_thread |= is_main;
        write_thread(chrome, recording, track, is_main ? chrome->pid : unique_id(chrome, tid));
    }
}

static void write_summary(struct chrome *chrome, const struct profile *profile)
{
    struct writer text = {0};
    char *deep_calls = describe_deep_calls(chrome->options);

    describe_timeline(&text, profile, chrome->timeline->calls);
    describe_excerpt(&text, chrome->options);
    write_string(chrome->out, "\"otherData\":{\"timeline\":");
    write_json_string(chrome->out, writer_text(&text));
    if (deep_calls) {
        write_string(chrome->out, ",\"too_deep\":");
        write_json_string(chrome->out, deep_calls);
    }
    free(deep_calls);
    if (chrome->has_cut_calls)
        write_string(chrome->out,
                     ",\"legend\":\"> A lower bound: the duration ends at a tail call. "
                     "To time it whole, build with -fno-optimize-sibling-calls.\"");
    write_format(chrome->out, ",\"complete\":%s}", profile->complete ? "true" : "false");
    writer_finish(&text);
}

void export_chrome(struct writer *out, const struct profile *profile,
                   const struct export_options *options)
{
    struct chrome chrome = {.out = out, .options = options, .timeline = options->timeline};

    labels_build(&chrome.labels, &chrome.timeline->whole, options->full_names);
    write_string(out, "{\"displayTimeUnit\":\"ns\",\n\"traceEvents\":[\n");
    array_each(recording, &chrome.timeline->recordings) {
        if (timeline_keeps_process(chrome.timeline, recording))
            write_process(&chrome, recording);
    }
    write_string(out, "\n],\n");
    write_summary(&chrome, profile);
    write_string(out, "}\n");
    labels_free(&chrome.labels);
    map_free(&chrome.taken_ids);
    writer_finish(&chrome.place);
}

bool check_chrome(struct profile *profile, const struct export_options *options,
                  struct error *error)
{
    char *deep_calls = describe_deep_calls(options);

    (void)error;
    if (deep_calls)
        profile_warn(profile, "%s", deep_calls);
    free(deep_calls);
    if (options->timeline->calls > MOST_CALLS_FOR_VIEWERS)
        profile_warn(profile,
                     "The timeline has %s calls, at about 200 bytes each: a viewer may not load "
                     "them all. --since, --until, --depth, --focus or --hide exports fewer, and "
                     "--timeline-min records fewer.",
                     readable_count(options->timeline->calls).text);
    return true;
}
