#include "tools/command/first_trace.h"

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/run/run.h"
#include "runtime/settings/launchers.h"
#include "runtime/store/describe.h"
#include "runtime/store/first_page.h"
#include "tools/command/run_options.h"
#include "tools/command/sampling.h"
#include "trace_control.h"

#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096, USUAL_BUDGET = 4000000 };

static struct {
    struct trace_command head;
    char text[sizeof(struct utsname) + LONGEST_COMMAND + TRACE_ALIGNMENT];
} command;

static void describe_command(const char *arguments, size_t size)
{
    struct trace_command *head = &command.head;
    struct utsname system;

    uname(&system);
    size = size < LONGEST_COMMAND ? size : LONGEST_COMMAND;
    head->host_size = (uint32_t)strlen(system.nodename);
    head->arguments_size = (uint32_t)size + (size != 0 && arguments[size - 1] != '\0');
    memcpy(mempcpy(command.text, system.nodename, head->host_size), arguments, size);
    head->segment.type = TRACE_SEGMENT_COMMAND;
    head->segment.size =
        (sizeof *head + head->host_size + head->arguments_size + TRACE_ALIGNMENT - 1) /
        TRACE_ALIGNMENT * TRACE_ALIGNMENT;
    head->segment.check = trace_segment_check(&head->segment, FIRST_PAGE_USED);
    head->seal = trace_seal(trace_payload_hash(&head->segment));
}

static int write_start(int descriptor, uint32_t pid)
{
    struct trace_header *header = &store_first_page.header;
    struct event_list events = sampling_events();

    clock_choose(CLOCK_WISH_MONOTONIC);
    first_page_fill(&(struct trace_header){.timing = TRACE_TIMING_LIGHT,
                                           .probes = TRACE_PROBE_CPU,
                                           .sample_hz = (uint32_t)sampling_rate(),
                                           .record_budget = (uint32_t)run_options_number(
                                               "CPROF_RECORDS", USUAL_BUDGET)},
                    TRACE_PROCESS_FIRST | TRACE_PROCESS_SAMPLED_OUTSIDE |
                        TRACE_PROCESS_WITHOUT_HOOKS | TRACE_PROCESS_WITHOUT_RUNTIME,
                    0);
    if (!events.has_cpu_time)
        memccpy(header->event, perf_event_name(events.events[0]), '\0', sizeof header->event);
    header->pid = pid;
    header->parent_pid = identity_parent(pid);
    header->kernel_start_time = identity_start_time(pid);
    store_first_page.control.claimed = header->length += command.head.segment.size;
    if (getenv("CPROF_PAUSED") && strcmp(getenv("CPROF_PAUSED"), "1") == 0)
        trace_set_paused(&store_first_page.control, true, header->start_ticks);

    int error = system_write_at(descriptor, &command, command.head.segment.size, FIRST_PAGE_USED);

    return error != 0 ? error : system_write_at(descriptor, header, FIRST_PAGE_USED, 0);
}

static int create(uint32_t pid, char *path)
{
    static struct text name;
    const char *pattern = getenv("CPROF_OUTPUT");
    struct job job = launchers_read_job();

    if (pattern && *pattern && !run_pattern_is_valid(pattern))
        return -!!complain(STATUS_FAILURE,
                           "cannot write %s: the only escapes in a trace's name are %%p, %%t, %%h, "
                           "%%r, %%a and %%%%.",
                           pattern);
    run_begin_for(pid, pattern && *pattern ? pattern : launchers_usual_output(&job), job);
    run_options_warn_of_variables();

    int descriptor = run_create_file(&name);
    int error = descriptor < 0 ? descriptor : write_start(descriptor, pid);

    if (run.foreign)
        complain(STATUS_SUCCESS, "%s was not a trace of this user's, and has been moved to %s.",
                 name.data, run.foreign);
    if (error != 0 && (strcmp(name.data, "/dev/null") != 0 || pid != (uint32_t)getpid()))
        complain(STATUS_FAILURE, "cannot write %s: %s. Choose another place with -o.", name.data,
                 describe_error(error));
    if (error != 0 && descriptor >= 0) {
        unlink(name.data);
        close(descriptor);
    }
    memccpy(path, name.data, '\0', PATH_MAX);
    return error == 0 ? descriptor : -1;
}

int first_trace_create_for_exec(char *const *program, char *path)
{
    struct writer arguments = {0};

    for (; *program; program++)
        write_bytes(&arguments, *program, strlen(*program) + 1);
    describe_command(arguments.bytes.items, arguments.bytes.count);
    writer_finish(&arguments);

    int descriptor = create((uint32_t)getpid(), path);

    if (descriptor >= 0 && run_environment_entry())
        putenv((char *)run_environment_entry());
    return descriptor;
}

int first_trace_create_for_running(uint32_t pid, uint32_t tid, char *path)
{
    char arguments[LONGEST_COMMAND];
    size_t size = identity_command(tid, arguments, sizeof arguments);

    // A server that renames itself leaves zeros in the rest of the room.
    while (size > 1 && arguments[size - 1] == '\0' && arguments[size - 2] == '\0')
        size--;
    describe_command(arguments, size);
    return create(pid, path);
}
