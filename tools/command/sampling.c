#include "tools/command/sampling.h"

#include "analyzer/base/units.h"
#include "runtime/os/perf_events.h"
#include "runtime/os/system.h"
#include "runtime/run/sampler_offer.h"
#include "runtime/settings/launchers.h"
#include "runtime/store/file_system.h"
#include "tools/command/run_options.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Above this, an ordinary user may not even sample their own programs.
enum { LOOSEST_PARANOIA = 2 };

enum { USUAL_HZ = 2000, SAMPLES_HZ = 4000 };

uint64_t sampling_rate(void)
{
    const char *timing = getenv("CPROF_TIME");
    bool is_runtimes = timing && strcmp(timing, "samples") == 0;

    return perf_event_allowed_rate(
        run_options_number("CPROF_HZ", is_runtimes ? SAMPLES_HZ : USUAL_HZ));
}

struct event_list sampling_events(void)
{
    const char *timing = getenv("CPROF_TIME");
    struct event_list list;

    event_list_parse(&list, getenv("CPROF_EVENT"));
    list.has_cpu_time |= list.count == 0 || (timing && strcmp(timing, "light") == 0);
    return list;
}

char *sampling_explain_refusal(void)
{
    char level[16];

    if (system_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof level) <= 0)
        return memory_copy_string("this kernel has no perf events.");
    if (strtol(level, NULL, 10) > LOOSEST_PARANOIA && geteuid() != 0)
        return memory_format("kernel.perf_event_paranoid is %ld, which forbids perf events to this "
                             "user. Allow them with: sudo sysctl kernel.perf_event_paranoid=%d",
                             strtol(level, NULL, 10), LOOSEST_PARANOIA);
    return memory_copy_string(
        "a security policy forbids perf events, as a container's seccomp filter does. Give the "
        "container CAP_PERFMON (docker run --cap-add PERFMON), or run cprof on the host.");
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value && strcmp(value, "0") != 0;
}

// These are about hooks, or about what only the runtime measures.
static bool asks_for_other_than_samples(void)
{
    static const char *const variables[] = {
        "CPROF_WANTS_HEAP",     "CPROF_WANTS_LOCKS",   "CPROF_TIMELINE", "CPROF_TIMELINE_MIN",
        "CPROF_TIMELINE_DEPTH", "CPROF_TIMELINE_RING", "CPROF_INCLUDE",  "CPROF_EXCLUDE",
        "CPROF_DEPTH",          "CPROF_THROTTLE",      "CPROF_WATCH"};

    for (size_t index = 0; index < COUNT_OF(variables); index++) {
        if (is_set(variables[index]))
            return true;
    }
    return false;
}

static void refuse_event(const struct perf_event *event, const char *reason)
{
    complain(STATUS_SUCCESS, "%s is left out, as %s.", perf_event_name(event), reason);
}

void sampling_settle_events(void)
{
    struct event_list list;
    struct writer names = {0};

    if (!event_list_parse(&list, getenv("CPROF_EVENT")))
        return;
    event_list_keep_available(&list, refuse_event);
    for (unsigned index = 0; index < list.count; index++)
        write_format(&names, "%s%s", index > 0 ? "," : "", perf_event_name(list.events[index]));
    if (list.has_cpu_time && list.count != 0)
        write_format(&names, ",%s", trace_event_name(TRACE_EVENT_CPU_TIME, false));
    setenv("CPROF_EVENT", writer_text(&names), true);
    writer_finish(&names);
}

// The runtime then maps no trace that a sampler could share. A file with no name tells as much as
// the trace itself would.
static bool is_written_in_batches(const char *output)
{
    char *directory = memory_format("%.*s.", (int)(file_name_of(output) - output), output);
    int probe = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    enum file_system kind = probe >= 0 ? file_system_prepare(probe) : file_system_at(directory);

    if (probe >= 0)
        close(probe);
    free(directory);
    return kind == FILE_SYSTEM_COPY_ON_WRITE ||
           (kind == FILE_SYSTEM_NETWORK && launchers_read_job().rank >= 0);
}

struct sampling sampling_choose(const char *program, enum program_kind kind)
{
    const char *timing = is_set("CPROF_TIME") ? getenv("CPROF_TIME") : "";
    bool is_light = strcmp(timing, "light") == 0, has_hooks = kind & PROGRAM_HAS_HOOKS;
    bool lacks_runtime = kind & (PROGRAM_IS_STATIC | PROGRAM_IS_FOREIGN) && !has_hooks;
    bool makes_trace = lacks_runtime || kind & PROGRAM_IS_GO;
    bool is_wanted = is_light || ((!*timing || strcmp(timing, "samples") == 0) && !has_hooks &&
                                  !asks_for_other_than_samples());

    if (!is_wanted || !(kind & PROGRAM_IS_FOUND))
        return (struct sampling){0};
    if (kind & PROGRAM_IS_PROTECTED && !is_light) {
        complain(STATUS_SUCCESS, "%s is setuid or may not be read, so only root can sample it.",
                 program);
        return (struct sampling){0};
    }

    bool is_available = perf_event_is_available(NULL);

    if (is_available && !*timing &&
        event_list_parse(&(struct event_list){0}, getenv("CPROF_EVENT")))
        setenv("CPROF_TIME", "samples", true);
    sampling_settle_events();
    if (is_available && (makes_trace || !is_written_in_batches(getenv("CPROF_OUTPUT") ?: "")))
        return (struct sampling){true, makes_trace, .keeps_pid = !is_light && !makes_trace};
    setenv(SAMPLER_VARIABLE, SAMPLER_IS_TIMER, true);
    if (lacks_runtime) {
        char *reason = sampling_explain_refusal();

        complain(STATUS_SUCCESS,
                 "%s has no hooks and cannot load cprof's runtime, so it runs unprofiled: %s",
                 program, reason);
        free(reason);
    }
    return (struct sampling){0};
}
