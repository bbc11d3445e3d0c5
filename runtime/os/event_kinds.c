#include "runtime/os/event_kinds.h"

#include <dirent.h>
#include <fcntl.h>

#include "nearest_name.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices/"
#define EVENT(kind, event, what)                                                                   \
    .number = TRACE_EVENT_##event, .type = PERF_TYPE_##kind, .config = what
#define SOFTWARE(event, what) EVENT(SOFTWARE, event, PERF_COUNT_SW_##what)
#define HARDWARE(event, what) EVENT(HARDWARE, event, PERF_COUNT_HW_##what)

enum { PMU_SHIFT = 32 }; // PERF_PMU_TYPE_SHIFT, which older headers lack

static const struct perf_event cpu_time = {SOFTWARE(CPU_TIME, TASK_CLOCK)};
static const struct perf_event events[] = {
    {SOFTWARE(PAGE_FAULTS, PAGE_FAULTS)},
    {SOFTWARE(MINOR_FAULTS, PAGE_FAULTS_MIN)},
    {SOFTWARE(MAJOR_FAULTS, PAGE_FAULTS_MAJ)},
    {SOFTWARE(CONTEXT_SWITCHES, CONTEXT_SWITCHES), .is_in_kernel = true},
    {SOFTWARE(CPU_MIGRATIONS, CPU_MIGRATIONS), .is_in_kernel = true},
    {HARDWARE(CYCLES, CPU_CYCLES)},
    {HARDWARE(INSTRUCTIONS, INSTRUCTIONS)},
    {HARDWARE(CACHE_REFERENCES, CACHE_REFERENCES)},
    {HARDWARE(CACHE_MISSES, CACHE_MISSES)},
    {HARDWARE(BRANCHES, BRANCH_INSTRUCTIONS)},
    {HARDWARE(BRANCH_MISSES, BRANCH_MISSES)},
};

_Static_assert(sizeof events / sizeof *events == MOST_EVENTS, "a list may hold them all");

// Empty unless the processor is hybrid.
static struct {
    unsigned count;
    uint32_t types[MOST_PMUS];
} pmus;

static bool is_separator(char character)
{
    return character == ',' || typed_is_blank(character);
}

// What follows a name of the event at the start of `text`; or NULL.
static const char *after_event(const char *text, const struct perf_event *event)
{
    for (int is_alias = 0; is_alias <= 1; is_alias++) {
        const char *rest = typed_after_name(text, trace_event_name(event->number, is_alias));

        if (rest != NULL && (*rest == '\0' || is_separator(*rest)))
            return rest;
    }
    return NULL;
}

static const char *add_named(struct event_list *list, const char *text)
{
    const char *rest = after_event(text, &cpu_time);

    list->has_cpu_time |= rest != NULL;
    for (size_t i = 0; i < MOST_EVENTS && rest == NULL; i++) {
        unsigned at = 0;

        if ((rest = after_event(text, &events[i])) == NULL)
            continue;
        while (at < list->count && list->events[at] != &events[i])
            at++;
        list->events[at] = &events[i];
        list->count += at == list->count;
    }
    return rest;
}

bool event_list_parse(struct event_list *list, const char *text)
{
    *list = (struct event_list){0};
    while (text != NULL && *text != '\0')
        text = is_separator(*text) ? text + 1 : add_named(list, text);
    if (text == NULL)
        *list = (struct event_list){0};
    return list->count != 0 || list->has_cpu_time;
}

const char *event_list_nearest(const char *text)
{
    struct event_list list = {0};
    size_t size = 0;

    for (const char *rest = text; rest != NULL && *rest != '\0';) {
        text = rest;
        rest = is_separator(*text) ? text + 1 : add_named(&list, text);
    }
    while (text[size] != '\0' && !is_separator(text[size]))
        size++;
    struct nearest_name nearest = nearest_name_to_part(text, size);

    for (unsigned event = 0; event < TRACE_EVENT_LIMIT; event++)
        nearest_name_consider(&nearest, trace_event_name(event, false));
    return nearest.name;
}

struct trace_events event_list_describe(const struct event_list *list)
{
    struct trace_events segment = {.segment = {.type = TRACE_SEGMENT_EVENTS}};

    for (unsigned i = 0; i < list->count; i++)
        segment.events[i] = (uint8_t)list->events[i]->number;
    return segment;
}

static bool read_number(const char *path, uint64_t *number)
{
    char text[32];

    return system_read_text(path, text, sizeof text) > 0 &&
           string_parse_number(text, 10, number) != NULL;
}

static bool read_of_pmu(const char *pmu, const char *file, uint64_t *number)
{
    static struct text path;

    text_set(&path, PMU_DIRECTORY);
    text_add(&path, pmu);
    text_add(&path, file);
    return read_number(path.data, number);
}

// A PMU of cores lists them in `cpus`. Those of memory controllers and the like have `cpumask`.
static void consider_pmu(const char *name)
{
    uint64_t first_core, type;

    if (pmus.count < MOST_PMUS && read_of_pmu(name, "/cpus", &first_core) &&
        read_of_pmu(name, "/type", &type))
        pmus.types[pmus.count++] = (uint32_t)type;
}

void perf_event_find_pmus(bool are_named)
{
    _Alignas(struct dirent64) char entries[512];
    int directory = are_named ? system_open(PMU_DIRECTORY, O_RDONLY | O_DIRECTORY, 0) : -1;
    long size;

    pmus.count = 0;
    if (directory < 0)
        return;
    while ((size = SYSTEM(getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
            consider_pmu(((struct dirent64 *)(entries + at))->d_name);
    }
    SYSTEM(close, directory);
    pmus.count = pmus.count > 1 ? pmus.count : 0;
}

unsigned perf_event_pmu_count(const struct perf_event *event)
{
    return event != NULL && event->type == PERF_TYPE_HARDWARE && pmus.count != 0 ? pmus.count : 1;
}

bool perf_event_is_by_switch_records(const struct perf_event *event, bool with_kernel)
{
    return !with_kernel && event != NULL && event->number == TRACE_EVENT_CONTEXT_SWITCHES;
}

uint64_t perf_event_allowed_rate(uint64_t hz)
{
    uint64_t limit;

    if (!read_number("/proc/sys/kernel/perf_event_max_sample_rate", &limit) || hz <= limit / 2)
        return hz;
    return limit > 1 ? limit / 2 : 1;
}

bool perf_event_describe(const struct perf_event *event, unsigned pmu, uint64_t hz,
                         bool with_kernel, struct perf_event_attr *attributes)
{
    event = event != NULL ? event : &cpu_time;
    attributes->type = event->type;
    attributes->size = sizeof *attributes;
    attributes->config = event->config;
    attributes->exclude_kernel = !with_kernel;
    attributes->exclude_hv = true;
    if (event->type == PERF_TYPE_HARDWARE) {
        attributes->config |= pmus.count != 0 ? (uint64_t)pmus.types[pmu] << PMU_SHIFT : 0;
        attributes->freq = true;
        attributes->sample_freq = perf_event_allowed_rate(hz);
    } else if (perf_event_is_by_switch_records(event, with_kernel)) {
        attributes->config = PERF_COUNT_SW_DUMMY;
        attributes->context_switch = true;
        return true;
    } else { // the kernel's events are rare enough to take every one
        attributes->sample_period = event == &cpu_time ? 1000000000 / hz : 1;
    }
    return with_kernel || !event->is_in_kernel;
}

uint64_t perf_event_scale(uint64_t weight, uint64_t enabled_ns, uint64_t running_ns)
{
    enum { ONE = 1 << 10 };

    if (running_ns < ONE || running_ns >= enabled_ns)
        return weight;
    // In whole numbers, as the hooks must leave the floating-point registers alone.
    uint64_t factor = enabled_ns / running_ns * ONE + enabled_ns % running_ns * ONE / running_ns;

    return (weight * factor + ONE / 2) / ONE;
}
