#include "runtime/settings/settings.h"

#include <string.h>
#include <unistd.h>

#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/run/run.h"
#include "runtime/settings/launchers.h"
#include "runtime/settings/table.h"
#include "runtime/settings/variables.h"
#include "trace_arguments.h"
#include "trace_unseen.h"

struct settings settings;

static const struct setting table[] = {
#define SETTING_FIELD(field) (field)
#define SETTING(variable, kind, option, ...) {variable, option, kind},
#include "runtime/settings/table.inc"
};

// A file of settings that was saved on Windows leaves a carriage return after each value.
static const char *without_line_end(const char *text)
{
    static struct text line;

    if (text == NULL)
        return NULL;
    text_set(&line, text);
    text_cut(&line, typed_line_size(line.data));
    return strlen(text) < sizeof line.data ? line.data : text;
}

static void read_output(void)
{
    const char *pattern = without_line_end(variable_text("CPROF_OUTPUT"));
    bool valid = pattern != NULL && run_pattern_is_valid(pattern);
    struct job job = launchers_read_job();
    const char *usual = launchers_usual_output(&job), *inherited = variable_text(RUN_VARIABLE);

    // A profile that is asked for is recorded, whatever the program: `cprof run` sets the cache.
    if (pattern == NULL && inherited == NULL && variable_text(CACHE_VARIABLE) == NULL &&
        launchers_is_build_test())
        usual = "/dev/null";
    run_find(valid ? pattern : usual, job, inherited, variables_are_ignored());
    if (pattern != NULL && !valid)
        variable_reject("CPROF_OUTPUT",
                        "a path of under 4096 bytes whose escapes are %p, %t, %h, %r, %a or %%");
}

// Copied: a program may overwrite its environment.
static void read_patterns(const struct setting *setting, const char *text)
{
    text_set(setting->patterns, text);
    if (setting->patterns->overflowed) {
        variable_reject(setting->variable, "patterns of under 4096 bytes in all");
        text_cut(setting->patterns, 0);
    }
}

// CPROF_TIME stands before these in the table.
static bool is_refused_by_light(const struct setting *setting, const char *text)
{
    bool is_on;

    return settings.timing == TRACE_TIMING_LIGHT && setting_lack_in_light(setting) != NULL &&
           !(setting->kind == IS_SWITCH && typed_switch(text, &is_on) && !is_on);
}

static void read_setting(const struct setting *setting)
{
    const char *text = variable_text(setting->variable);
    uint64_t value;

    if (setting->kind == IS_NUMBER)
        *setting->number = setting->usual;
    if (text != NULL && is_refused_by_light(setting, text)) {
        variable_reject(setting->variable, "another CPROF_TIME than light with it");
        return;
    }
    if (setting->kind == IS_FLAG && variable_untrusted_text(setting->variable) != NULL)
        *setting->word |= setting->least;
    if (setting->kind == IS_TEXT || setting->kind == IS_FLAG || !setting_read(setting, &value))
        return;
    if (setting->kind == IS_PATTERNS)
        read_patterns(setting, text);
    else if (setting->kind == IS_CHOICE)
        *setting->word = setting->least + value;
    else if (setting->kind == IS_SWITCH)
        *setting->is_on = value;
    else
        *setting->number = value;
}

static void refuse_event(const struct perf_event *event, const char *reason)
{
    if (!run.started) // else the run's first process has said so
        WARN("CPROF_EVENT=", variable_text("CPROF_EVENT"), ": ", perf_event_name(event),
             " is left out, as ", reason, ".");
}

// Events imply samples. If none can be counted, those are of CPU time.
static void settle_timing(void)
{
    const char *names = variable_text("CPROF_EVENT");
    struct event_list list;
    bool is_known = names != NULL && event_list_parse(&list, names);

    if (settings.timing == 0)
        settings.timing = is_known ? TRACE_TIMING_SAMPLES : TRACE_TIMING_CYCLES;
    // In light mode, the sampler outside counts them.
    if (names == NULL ||
        (is_known && settings.timing == TRACE_TIMING_LIGHT && settings.sampler_offer.pid != 0))
        return;
    if (!is_known) {
        variable_reject_misspelt("CPROF_EVENT", PERF_EVENT_NAMES, event_list_nearest(names));
    } else if (settings.timing != TRACE_TIMING_SAMPLES) {
        variable_reject("CPROF_EVENT", "CPROF_TIME=samples with it, or cprof run --light");
    } else {
        event_list_keep_available(&list, refuse_event);
        settings.events = list;
        settings.event = list.count != 0 && !list.has_cpu_time ? list.events[0] : NULL;
    }
}

static bool turns_timeline_on(const char *variable, bool is_set)
{
    if (is_set && settings.timing != TRACE_TIMING_CYCLES)
        variable_reject(variable, "CPROF_TIME=cycles with it");
    return is_set && settings.timing == TRACE_TIMING_CYCLES;
}

static void settle_timeline(void)
{
    bool wanted = turns_timeline_on("CPROF_TIMELINE_MIN", settings.timeline.least_ns != 0);

    wanted |= turns_timeline_on("CPROF_TIMELINE_DEPTH", settings.timeline.depth != UINT32_MAX);
    wanted |= turns_timeline_on("CPROF_TIMELINE_RING", settings.timeline.ring_mb != 0);
    wanted |= turns_timeline_on("CPROF_TIMELINE", settings.timeline.wanted);
    settings.timeline.wanted = wanted;
}

// A watch may last for hours, so it has a ring unless a timeline was asked for. In light mode only
// the watched calls are on that, and not by the hooks' own means.
static void settle_watch(void)
{
    enum { RING_MB = 32, LIGHT_RING_MB = 4 };
    bool is_light = settings.timing == TRACE_TIMING_LIGHT;

    if (settings.watch.size != 0 && !is_light && settings.timing != TRACE_TIMING_CYCLES) {
        variable_reject("CPROF_WATCH", "CPROF_TIME=cycles or light with it");
        text_cut(&settings.watch, 0);
    }
    if (settings.watch.size == 0)
        return;
    text_set(&settings.describer, variable_text(DESCRIBER_VARIABLE) ?: "");
    if (!settings.timeline.wanted)
        settings.timeline.ring_mb = is_light ? LIGHT_RING_MB : RING_MB;
    settings.timeline.wanted = !is_light;
}

void settings_read(void)
{
    read_output(); // first: only a run's first process warns of bad values
    settings_check_names(table, sizeof table / sizeof *table);
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (table[i].variable != NULL)
            read_setting(&table[i]);
    }
    const char *sampler = variable_text(SAMPLER_VARIABLE);

    settings.sampler_offer = sampler_offer_read(sampler);
    settings.samples_without_hooks = sampler != NULL && string_equals(sampler, SAMPLER_IS_TIMER);
    settings.may_be_followed = sampler != NULL && !settings.samples_without_hooks;
    settle_timing();
    if (settings.timing == TRACE_TIMING_SAMPLES)
        settings.sample_hz = perf_event_allowed_rate(settings.sample_hz);
    settle_timeline();
    settle_watch();
    if (!settings.cache.is_off)
        text_set(&settings.cache.directory, variable_text(CACHE_VARIABLE) ?: "");
    settings.filtered = settings.depth != 0 || settings.include.size + settings.exclude.size != 0;
    // With no clock and no sampler, nothing would notice that a snapshot is due.
    if (settings.snapshot_interval_ns != 0 && settings.timing == TRACE_TIMING_NONE) {
        variable_reject("CPROF_SNAPSHOT_EVERY", "CPROF_TIME=light, cycles or samples with it");
        settings.snapshot_interval_ns = 0;
    }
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
