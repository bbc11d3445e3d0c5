// cprof ctl. It writes to the traces and never to their processes, so those may be idle, and the
// files' permissions decide who may control them.
#include "analyzer/base/units.h"
#include "analyzer/encode/escape.h"
#include "runtime/os/clock.h"
#include "runtime/run/run.h"
#include "runtime/run/snapshot.h"
#include "tools/command/status.h"
#include "trace_control.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum action { PAUSE, RESUME, SNAPSHOT, STATUS };

static const char *const actions[] = {"pause", "resume", "snapshot", "status"};

struct request {
    struct member named; // open for writing
    const char *name;    // of a snapshot, or NULL
    uint64_t order;
    int64_t count; // of the processes reached
    bool has_failed;
    struct writer out;
};

static bool is_first(const struct member *member)
{
    return member->header.flags & TRACE_PROCESS_FIRST;
}

static int open_trace(struct member *member, const char *path, int flags)
{
    int error = member_open(member, path, flags);

    if (error == -ENODEV)
        return complain(STATUS_FAILURE,
                        "%s is not a trace file. Name the one that the program is "
                        "writing, by default trace.bin.",
                        path);
    if (error == -EACCES && flags == O_RDWR)
        return complain(STATUS_FAILURE, "only those who may write %s can control its program.",
                        path);
    if (error != 0)
        return complain(STATUS_FAILURE, "cannot open %s: %s.", path, strerror(-error));
    if (member->header.version > TRACE_VERSION)
        return complain(STATUS_FAILURE, "%s is in a newer format. Use a newer cprof.", path);
    if (member->header.flags & TRACE_PROCESS_SNAPSHOT)
        return complain(STATUS_FAILURE, "%s is a snapshot. Name the trace that it is a copy of.",
                        path);
    return STATUS_SUCCESS;
}

// A container has a host name of its own, but the same clocks.
static bool is_from_this_machine(const struct member *member)
{
    const struct trace_header *header = &member->header;
    double by_ticks = ((double)member_now(member) - (double)header->start_ticks) *
                      (double)header->femtoseconds_per_tick / 1e15;
    double by_day = ((double)clock_read_ns(CLOCK_REALTIME) - (double)header->start_unix_ns) / 1e9;
    struct launch launch = launch_read(member);
    struct utsname system;
    bool is_same_host = uname(&system) == 0 && strcmp(system.nodename, launch.host) == 0;

    launch_free(&launch);
    return header->machine == ARCH_MACHINE &&
           (is_same_host || fabs(by_ticks - by_day) < 1 + by_day / 100);
}

static struct trace_control *map_control(const struct member *member)
{
    struct trace_control *control = member_map_control(member);

    if (!control)
        complain(STATUS_FAILURE,
                 "%s cannot be controlled: its program does not share it in memory. Record to a "
                 "file system that can map files.",
                 member->path);
    return control;
}

// Without an order, it is one process's own pause, which its run's later processes do not take up.
static void set_state(struct request *request, const struct member *member, bool paused)
{
    struct member writable;
    struct trace_control *control = NULL;

    if (open_trace(&writable, member->path, O_RDWR) == STATUS_SUCCESS)
        control = map_control(&writable);
    member_close(&writable);
    request->has_failed |= !control;
    if (!control)
        return;
    if (request->order != 0)
        control_obey(control, request->order, member_now(member));
    else
        trace_set_paused(control, paused, member_now(member));
    member_unmap_control(control);
    request->count++;
}

static int pass_order_on(const struct member *member, int error, void *context)
{
    struct request *request = context;

    if (error != 0 || member->is_running)
        set_state(request, member, request->order & 1);
    return 0;
}

// The order goes in the first file before the others are listed, so a new process finds it there.
static void give_order(struct request *request, struct trace_control *first, bool paused)
{
    uint64_t last = __atomic_load_n(&first->order, __ATOMIC_SEQ_CST);

    do
        request->order = (last | 1) + 1 + paused;
    while (!__atomic_compare_exchange_n(&first->order, &last, request->order, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    pass_order_on(&request->named, 0, request);

    int error = members_visit(&request->named, pass_order_on, request);

    if (error != 0)
        request->has_failed = complain(STATUS_FAILURE, "cannot look for the traces beside %s: %s.",
                                       request->named.path, strerror(-error));
}

static void pause_or_resume(struct request *request, struct trace_control *control, bool paused)
{
    if (is_first(&request->named))
        give_order(request, control, paused);
    else
        set_state(request, &request->named, paused);
    write_format(&request->out, "%s %s %s.\n", paused ? "Paused" : "Resumed",
                 readable_count(request->count).text,
                 plural(request->count, "process", "processes"));
}

static int map_if_first(const struct member *member, int error, void *control)
{
    struct member writable;

    if (error != 0 || !is_first(member) || member_open(&writable, member->path, O_RDWR) != 0)
        return 0;
    *(struct trace_control **)control = member_map_control(&writable);
    member_close(&writable);
    return 1;
}

static void take_snapshot(struct request *request, struct trace_control *control)
{
    const struct member *named = &request->named;
    struct trace_control *counter = NULL;
    struct trace_snapshot snapshot;

    signal(SIGXFSZ, SIG_IGN);
    if (!is_first(named))
        members_visit(named, map_if_first, &counter);
    snapshot_begin(&snapshot, counter ? counter : control, request->name);

    int error =
        is_first(named) ? snapshot_run(&snapshot, named) : snapshot_process(&snapshot, named);

    if (error != 0) {
        request->has_failed = complain(STATUS_FAILURE, "cannot take a snapshot: %s: %s.",
                                       snapshot_path(), strerror(-error));
        return;
    }
    write_visible(&request->out, snapshot_path());
    write_character(&request->out, '\n');
}

static int stop_if_running(const struct member *member, int error, void *unused)
{
    (void)unused;
    return error != 0 || member->is_running;
}

static int control_run(struct request *request, enum action action)
{
    const struct member *named = &request->named;

    if (!named->is_running && !(is_first(named) && members_visit(named, stop_if_running, NULL)))
        return complain(STATUS_FAILURE, "the program that wrote %s has ended.", named->path);
    if (!is_from_this_machine(named))
        return complain(STATUS_FAILURE, "%s is being written on another machine. Control it there.",
                        named->path);

    struct trace_control *control = map_control(named);

    if (!control)
        return STATUS_FAILURE;
    if (action == SNAPSHOT)
        take_snapshot(request, control);
    else
        pause_or_resume(request, control, action == PAUSE);
    return request->has_failed ? STATUS_FAILURE : STATUS_SUCCESS;
}

static int write_help(void)
{
    struct writer out = writer_to(STDOUT_FILENO);

    write_string(
        &out,
        "Usage: cprof ctl [TRACE] pause|resume|status|snapshot [NAME]\n"
        "Pause, resume or take a snapshot of a program that is running.\n\n"
        "A run's first trace stands for all of its processes, and any other for that one alone.\n"
        "By default it is trace.bin. Only those who may write the trace can control it.\n\n"
        "Actions:\n"
        "  pause       Stop recording.\n"
        "  resume      Record again.\n"
        "  snapshot    Copy the profile so far, and print the copy's path.\n"
        "  status      List the processes that are running, and the snapshots.\n\n"
        "Options:\n"
        "  -h, --help                show this help\n\n"
        "Exit status: 0 on success, 1 if a process cannot be reached, 2 for bad usage.\n");
    return finish_output(&out);
}

// NULL if there is no word, or it is no action.
static const char *const *find_action(const char *word, const char **nearest)
{
    return word ? option_find_row(word, actions, COUNT_OF(actions), sizeof *actions, nearest)
                : NULL;
}

// `words` start at the action.
static int check_usage(char **words, enum action *action)
{
    const char *nearest = NULL, *const *found = find_action(words[0], &nearest);

    if (!found && nearest)
        return complain(STATUS_USAGE, "ctl has no action '%s'. Did you mean '%s'?", words[0],
                        nearest);
    if (!found)
        return complain(STATUS_USAGE, "name an action: pause, resume, snapshot or status, as in: "
                                      "cprof ctl trace.bin status");
    *action = (enum action)(found - actions);

    const char *name = *action == SNAPSHOT ? words[1] : NULL, *extra = words[name ? 2 : 1];
    size_t longest = sizeof(struct trace_snapshot){0}.name - 1;

    if (extra)
        return complain(STATUS_USAGE,
                        "'%s' is one word too many. A trace's name goes before the action.", extra);
    if (name && (name[strspn(name, "0123456789")] == '\0' || strlen(name) > longest))
        return complain(STATUS_USAGE, "a snapshot's name has 1 to %zu bytes, and is not a number.",
                        longest);
    return STATUS_SUCCESS;
}

int command_ctl(char **arguments)
{
    for (char **word = arguments; *word; word++) {
        if (asks_for_help(*word))
            return write_help();
    }

    // A trace may itself be called "snapshot", so the second word decides.
    const char *nearest;
    bool names_trace =
        arguments[0] && arguments[1] &&
        (find_action(arguments[1], &nearest) || !find_action(arguments[0], &nearest));
    const char *trace = names_trace ? *arguments++ : RUN_USUAL_NAME;
    enum action action = STATUS;

    if (check_usage(arguments, &action) != STATUS_SUCCESS)
        return STATUS_USAGE;

    struct request request = {.name = arguments[1], .out = writer_to(STDOUT_FILENO)};
    struct stat link;
    char *target = lstat(trace, &link) == 0 && S_ISLNK(link.st_mode) ? realpath(trace, NULL) : NULL;
    int status = open_trace(&request.named, target ?: trace, action == STATUS ? O_RDONLY : O_RDWR);

    if (status == STATUS_SUCCESS)
        status = action == STATUS ? write_status(&request.out, &request.named)
                                  : control_run(&request, action);
    free(target);
    return finish_output(&request.out) == STATUS_SUCCESS ? status : STATUS_FAILURE;
}
