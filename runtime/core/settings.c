#include "runtime/core/settings.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/store/run.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { DEFAULT_RECORD_BUDGET = 4000000, DEFAULT_SAMPLE_HZ = 4000 };

extern void *__libc_stack_end;

struct settings settings;
static bool privileged;

static char **environment(void)
{
    // Before libc has started, it is still only where the kernel put it: after argc and argv.
    char **stack = __libc_stack_end;

    return environ != NULL ? environ : stack + 2 + (uintptr_t)stack[0];
}

// An empty value counts as none.
static const char *variable(const char *name)
{
    for (char **entry = environment(); !privileged && *entry != NULL; entry++) {
        const char *rest = string_after(*entry, name);

        if (rest != NULL && *rest == '=')
            return rest[1] != '\0' ? rest + 1 : NULL;
    }
    return NULL;
}

static void reject(const char *name, const char *expected)
{
    if (!run.started) // else the run's first process has said so
        WARN("ignoring ", name, "=", variable(name), ": expected ", expected, ".");
}

static bool parse_whole(const char *value, uint64_t *number)
{
    const char *rest = value != NULL ? string_parse_number(value, 10, number) : NULL;

    return rest != NULL && *rest == '\0';
}

static void read_number(const char *name, uint64_t *setting, uint64_t most, const char *expected)
{
    uint64_t number;

    if (parse_whole(variable(name), &number) && number >= 1 && number <= most)
        *setting = number;
    else if (variable(name) != NULL)
        reject(name, expected);
}

static void read_choice(const char *name, unsigned *setting, const char *const *choices,
                        const char *expected)
{
    const char *value = variable(name);

    if (value == NULL)
        return;
    for (unsigned i = 0; choices[i] != NULL; i++) {
        if (string_equals(value, choices[i])) {
            *setting = i;
            return;
        }
    }
    reject(name, expected);
}

// The rank in a job of several processes, or -1.
static int read_rank(void)
{
    static const struct {
        const char *rank, *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };

    for (size_t i = 0; i < COUNT(launchers); i++) {
        uint64_t rank, size;

        if (parse_whole(variable(launchers[i].rank), &rank) && rank <= INT32_MAX &&
            (rank > 0 || (parse_whole(variable(launchers[i].size), &size) && size > 1)))
            return (int)rank;
    }
    return -1;
}

static void read_output(void)
{
    const char *pattern = variable("CPROF_OUTPUT");
    bool valid = pattern != NULL && run_pattern_is_valid(pattern);
    int rank = read_rank();
    const char *usual = rank >= 0 ? "trace.%r.bin" : "trace.bin";

    run_find(valid ? pattern : usual, rank, variable(RUN_VARIABLE), privileged);
    if (pattern != NULL && !valid)
        reject("CPROF_OUTPUT", "a path of under 4096 bytes whose escapes are %p, %t, %h, %r or %%");
}

static void read_timing(void)
{
    const char *event = variable("CPROF_EVENT");

    settings.event = event != NULL ? perf_event_named(event) : NULL;
    if (event != NULL && settings.event == NULL && !string_equals(event, "cpu-time"))
        reject("CPROF_EVENT", "cpu-time, " PERF_EVENT_NAMES);
    unsigned choice = settings.event != NULL ? TRACE_TIMING_SAMPLES - TRACE_TIMING_CYCLES : 0;

    read_choice("CPROF_TIME", &choice, (const char *const[]){"cycles", "samples", "none", NULL},
                "cycles, samples or none");
    settings.timing = TRACE_TIMING_CYCLES + choice;
    settings.sample_hz = DEFAULT_SAMPLE_HZ;
    read_number("CPROF_HZ", &settings.sample_hz, 50000, "a number from 1 to 50000");
    if (settings.event == NULL)
        return;
    if (settings.timing != TRACE_TIMING_SAMPLES)
        reject("CPROF_EVENT", "CPROF_TIME=samples with it");
    else if (!perf_event_is_available(settings.event))
        reject("CPROF_EVENT", "an event that this machine can count for this user; CPU time is "
                              "sampled in its place");
    else
        return;
    settings.event = NULL;
}

// Copied: a program may overwrite its environment.
static void read_patterns(const char *name, struct text *patterns)
{
    text_set(patterns, variable(name) != NULL ? variable(name) : "");
    if (patterns->overflowed) {
        reject(name, "patterns of under 4096 bytes in all");
        text_cut(patterns, 0);
    }
}

static void read_filters(void)
{
    unsigned throttle = 0;

    read_patterns("CPROF_INCLUDE", &settings.include);
    read_patterns("CPROF_EXCLUDE", &settings.exclude);
    read_number("CPROF_DEPTH", &settings.depth, 1000000, "a number from 1 to 1000000");
    read_choice("CPROF_THROTTLE", &throttle, (const char *const[]){"0", "1", NULL}, "0 or 1");
    settings.filtered = settings.depth != 0 || settings.include.size + settings.exclude.size != 0;
    settings.throttle = throttle;
}

void settings_read(void)
{
    privileged = getauxval(AT_SECURE) != 0;
    read_output();
    read_choice("CPROF_CLOCK", &settings.clock,
                (const char *const[]){"auto", "counter", "monotonic", NULL},
                "auto, counter or monotonic");
    read_timing();
    read_filters();
    settings.record_budget = DEFAULT_RECORD_BUDGET;
    read_number("CPROF_RECORDS", &settings.record_budget, 1000000000,
                "a number from 1 to 1000000000");
}

// setenv would call malloc, which may be the program's own and not ready.
void settings_export_run(void)
{
    static struct arena arena;
    const char *entry = run_environment_entry();
    size_t count = 0, kept = 0;

    if (privileged || !run.started || entry == NULL || environ == NULL)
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
