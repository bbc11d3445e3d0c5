#include "tools/command/status.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/units.h"
#include "analyzer/encode/escape.h"
#include "runtime/run/trace_create.h"
#include "trace_control.h"
#include "trace_snapshot.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct listing {
    struct writer *out;
    const struct member *named;
    int64_t running, ended;
    bool has_failed;
    ARRAY(struct trace_snapshot) snapshots;
};

struct launch launch_read(const struct member *member)
{
    struct {
        struct trace_command head;
        char text[8192];
    } segment = {0};
    const struct trace_command *head = &segment.head;

    if (pread(member->descriptor, &segment, sizeof segment,
              TRACE_OUTCOME_OFFSET + member->outcome.segment.size) < 0 ||
        head->segment.type != TRACE_SEGMENT_COMMAND ||
        (uint64_t)head->host_size + head->arguments_size > sizeof segment.text)
        segment.head = (struct trace_command){0};

    char *arguments = segment.text + head->host_size;

    for (size_t at = 0; at + 1 < head->arguments_size; at++)
        arguments[at] = arguments[at] ? arguments[at] : ' ';
    return (struct launch){memory_format("%.*s", (int)head->host_size, segment.text),
                           memory_format("%.*s", (int)head->arguments_size, arguments)};
}

void launch_free(struct launch *launch)
{
    free(launch->host);
    free(launch->command);
}

static int list_process(const struct member *member, int error, void *context)
{
    struct listing *listing = context;

    if (error != 0)
        listing->has_failed =
            complain(STATUS_FAILURE, "cannot read %s: %s.", member->path, strerror(-error));
    listing->ended += error == 0 && !member->is_running;
    if (!member->is_running)
        return 0;

    struct launch launch = launch_read(member);

    if (listing->running++ == 0)
        write_string(listing->out, "     PID  State        Trace bytes  Command\n");
    write_format(listing->out, "%8u  %-9s  %13s  ", member->header.pid,
                 trace_is_paused(member->control.pause) ? "paused" : "recording",
                 readable_count(amount_of_unsigned(member->header.length)).text);
    write_visible(listing->out, launch.command);
    write_character(listing->out, '\n');
    launch_free(&launch);
    return 0;
}

static int collect_snapshot(const struct text *path, void *context)
{
    struct listing *listing = context;
    const struct trace_header *named = &listing->named->header;
    struct trace_snapshot snapshot;
    struct member copy;

    if (!strstr(file_name_of(path->data), TRACE_SNAPSHOT_SUFFIX) ||
        member_open(&copy, path->data, O_RDONLY) != 0)
        return 0;
    if (copy.header.run_id == named->run_id &&
        (named->flags & TRACE_PROCESS_FIRST || copy.header.image_id == named->image_id) &&
        pread(copy.descriptor, &snapshot, sizeof snapshot, copy.header.length - sizeof snapshot) ==
            sizeof snapshot &&
        trace_snapshot_is_sound(&snapshot))
        array_append(&listing->snapshots, snapshot);
    member_close(&copy);
    return 0;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(((const struct trace_snapshot *)left)->number,
                   ((const struct trace_snapshot *)right)->number);
}

static void list_snapshots(struct listing *listing)
{
    path_visit_neighbours(listing->named->path, collect_snapshot, listing);
    array_sort(&listing->snapshots, compare_numbers);
    array_each(snapshot, &listing->snapshots) {
        time_t seconds = (time_t)(snapshot->unix_ns / 1000000000);
        char when[32];

        if (snapshot == listing->snapshots.items)
            write_string(listing->out, "\nSnapshot  Taken                Name\n");
        else if (snapshot[-1].number == snapshot->number)
            continue;
        strftime(when, sizeof when, "%F %T", localtime(&seconds));
        write_format(listing->out, "%8u  %s%s", snapshot->number, when,
                     *snapshot->name ? "  " : "");
        write_visible(listing->out, snapshot->name);
        write_character(listing->out, '\n');
    }
    array_free(&listing->snapshots);
}

int write_status(struct writer *out, const struct member *named)
{
    struct listing listing = {.out = out, .named = named};

    list_process(named, 0, &listing);

    int error = named->header.flags & TRACE_PROCESS_FIRST
                    ? members_visit(named, list_process, &listing)
                    : 0;

    if (error != 0)
        listing.has_failed = complain(STATUS_FAILURE, "cannot look for the traces beside %s: %s.",
                                      named->path, strerror(-error));
    write_format(out, "%s running, %s ended.\n", readable_count(listing.running).text,
                 readable_count(listing.ended).text);
    list_snapshots(&listing);
    return listing.has_failed ? STATUS_FAILURE : STATUS_SUCCESS;
}
