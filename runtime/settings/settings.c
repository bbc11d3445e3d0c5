#include "runtime/settings/settings.h"

#include <unistd.h>

#include "duration.h"
#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/process/control.h"
#include "runtime/run/run.h"
#include "runtime/settings/launchers.h"
#include "runtime/settings/variables.h"
#include "trace_unseen.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { DEFAULT_RECORD_BUDGET = 4000000, DEFAULT_SAMPLE_HZ = 4000 };

struct settings settings;

static void read_output(void)
{
    const char *pattern = variable_text("CPROF_OUTPUT");
    bool valid = pattern != NULL && run_pattern_is_valid(pattern);
    struct job job = launchers_read_job();
    const char *usual = launchers_usual_output(&job);

    run_find(valid ? pattern : usual, job, variable_text(RUN_VARIABLE), variables_are_ignored());
    if (pattern != NULL && !valid)
        variable_reject("CPROF_OUTPUT",
                        "a path of under 4096 bytes whose escapes are %p, %t, %h, %r, %a or %%");
}

static void read_timing(void)
{
    const char *event = variable_text("CPROF_EVENT");

    settings.event = event != NULL ? perf_event_named(event) : NULL;
    if (event != NULL && settings.event == NULL && !string_equals(event, "cpu-time"))
        variable_reject("CPROF_EVENT", "cpu-time, " PERF_EVENT_NAMES);
    unsigned choice = settings.event != NULL ? TRACE_TIMING_SAMPLES - TRACE_TIMING_CYCLES : 0;

    variable_read_choice("CPROF_TIME", &choice,
                         (const char *const[]){"cycles", "samples", "none", NULL},
                         "cycles, samples or none");
    settings.timing = TRACE_TIMING_CYCLES + choice;
    settings.sample_hz = DEFAULT_SAMPLE_HZ;
    variable_read_number("CPROF_HZ", &settings.sample_hz, 50000, "a number from 1 to 50000");
    if (settings.event == NULL)
        return;
    if (settings.timing != TRACE_TIMING_SAMPLES)
        variable_reject("CPROF_EVENT", "CPROF_TIME=samples with it");
    else if (!perf_event_is_available(settings.event))
        variable_reject("CPROF_EVENT",
                        "an event that this machine can count for this user; CPU time is "
                        "sampled in its place");
    else
        return;
    settings.event = NULL;
}

// Copied: a program may overwrite its environment.
static void read_patterns(const char *name, struct text *patterns)
{
    text_set(patterns, variable_text(name) != NULL ? variable_text(name) : "");
    if (patterns->overflowed) {
        variable_reject(name, "patterns of under 4096 bytes in all");
        text_cut(patterns, 0);
    }
}

static void read_filters(void)
{
    read_patterns("CPROF_INCLUDE", &settings.include);
    read_patterns("CPROF_EXCLUDE", &settings.exclude);
    variable_read_number("CPROF_DEPTH", &settings.depth, 1000000, "a number from 1 to 1000000");
    settings.filtered = settings.depth != 0 || settings.include.size + settings.exclude.size != 0;
    settings.throttle = variable_read_switch("CPROF_THROTTLE");
}

static void read_timeline(void)
{
    static const char *const names[] = {"CPROF_TIMELINE_MIN", "CPROF_TIMELINE_DEPTH",
                                        "CPROF_TIMELINE_RING", "CPROF_TIMELINE"};

    settings.timeline.depth = UINT32_MAX;
    variable_read_duration(names[0], &settings.timeline.least_ns);
    variable_read_number(names[1], &settings.timeline.depth, 1000000, "a number from 1 to 1000000");
    variable_read_number(names[2], &settings.timeline.ring_mb, 65536,
                         "a number of megabytes from 1 to 65536");
    bool asks[] = {settings.timeline.least_ns != 0, settings.timeline.depth != UINT32_MAX,
                   settings.timeline.ring_mb != 0, variable_read_switch(names[3])};

    for (size_t i = 0; i < COUNT(names); i++) {
        if (asks[i] && settings.timing != TRACE_TIMING_CYCLES)
            variable_reject(names[i], "CPROF_TIME=cycles with it");
        else if (asks[i])
            settings.timeline.wanted = true;
    }
}

static void read_snapshot_interval(void)
{
    const char *name = "CPROF_SNAPSHOT_EVERY", *text = variable_text(name);
    uint64_t wanted;

    if (text == NULL)
        return;
    if (!duration_parse(text, 0, &wanted) || wanted < 10000000)
        variable_reject(name, "a time of at least 10ms, such as 5s");
    else if (settings.timing == TRACE_TIMING_NONE) // nothing would notice that one is due
        variable_reject(name, "CPROF_TIME=cycles or samples with it");
    else
        settings.snapshot_interval_ns = wanted;
}

void settings_read(void)
{
    read_output();
    variable_read_choice("CPROF_CLOCK", &settings.clock,
                         (const char *const[]){"auto", "counter", "monotonic", NULL},
                         "auto, counter or monotonic");
    read_timing();
    read_filters();
    read_timeline();
    settings.paused = variable_read_switch("CPROF_PAUSED");
    settings.record_budget = DEFAULT_RECORD_BUDGET;
    variable_read_number("CPROF_RECORDS", &settings.record_budget, 1000000000,
                         "a number from 1 to 1000000000");
    settings.skips_leak_scan = variable_read_switch("CPROF_NO_LEAK_SCAN");
    // They only make a report say what it lacks, and a privileged program preloads nothing.
    settings.wanted_wrappers =
        (variable_untrusted_text("CPROF_WANTS_HEAP") ? TRACE_WANTS_HEAP : 0) |
        (variable_untrusted_text("CPROF_WANTS_LOCKS") ? TRACE_WANTS_LOCKS : 0);
    read_snapshot_interval();
    control_prepare();
}

// setenv would call malloc, which may be the program's own and not ready.
void settings_export_run(void)
{
    static struct arena arena;
    const char *entry = run_environment_entry();
    size_t count = 0, kept = 0;

    if (variables_are_ignored() || !run.started || entry == NULL || environ == NULL)
        return;
    for (; environ[count] != NULL; count++) {
        if (string_equals(environ[count], entry))
            return;
    }
    char **copy = arena_allocate(&arena, (count + 2) * sizeof *copy);

    if (copy == NULL)
        return;
    for (size_t i = 0; i < count; i++) {
        if (string_after(environ[i], RUN_VARIABLE "=") == NULL)
            copy[kept++] = environ[i];
    }
    copy[kept] = (char *)entry;
    environ = copy;
}
