// cprof-analyze top, which is also `cprof top`: reads a trace again and again, and shows the
// change.
#include "analyzer/text/top.h"
#include "analyzer/base/progress.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/keyboard.h"
#include "analyzer/cli/output.h"
#include "analyzer/cli/steps.h"
#include "analyzer/encode/layout.h"
#include "analyzer/read/stream.h"
#include "typed.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

enum { SECOND_NS = 1000000000, LONGEST_INTERVAL_SECONDS = 86400 };

struct settings {
    int64_t interval_ns; // or 0
    size_t count;        // or 0
};

struct watch {
    const struct options *options;
    bool is_on_screen;
    enum sort_key sort;
    struct profile profile;
    struct error problem; // why this reading has nothing to show
    uint32_t metric;
    struct activity activity;
    int64_t read_ns,
        elapsed_ns; // when the last good reading began, and how long after the one before
};

static bool set_interval(struct options *options, const char *value, struct error *error)
{
    uint64_t interval;

    if (!typed_amount(value, TYPED_TIME, SECOND_NS, &interval) || interval < SECOND_NS / 100 ||
        interval > LONGEST_INTERVAL_SECONDS * (uint64_t)SECOND_NS)
        return error_set(error, "--interval needs a time from 10ms, such as 2s; not '%s'.", value);
    ((struct settings *)options->settings)->interval_ns = (int64_t)interval;
    return true;
}

static bool set_count(struct options *options, const char *value, struct error *error)
{
    return options_parse_limit("--count", value, &((struct settings *)options->settings)->count,
                               error);
}

static bool check(struct options *options, struct error *error)
{
    options_imply_trace(options);
    if (options->output)
        return error_set(error, "top writes only to standard output.");
    if (options->keeps_arguments)
        return error_set(error, "--keep-arguments does not apply to top, which always shows them.");
    options->keeps_arguments = true;
    if (options->export.least_share >= 0)
        return error_set(error, "--min-share does not apply to top. Use --limit.");
    array_each(trace, &options->traces) {
        if (path_is_pipe(*trace) || file_is_stream(*trace))
            return error_set(error, "%s is a stream, and top needs a trace file.", *trace);
    }
    return true;
}

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

static bool is_running(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->ending == ENDING_RUNNING && !process->is_snapshot)
            return true;
    }
    return false;
}

static void take_reading(struct watch *watch)
{
    const struct options *options = watch->options;
    int64_t began = now_ns();

    error_free(&watch->problem);
    if (!load_quietly(&watch->profile, options->traces.items, options->traces.count, options,
                      &watch->problem) ||
        !choose_metric(&watch->metric, &watch->profile, options, &watch->problem))
        return;
    activity_read(&watch->activity, &watch->profile, watch->metric);
    watch->elapsed_ns = watch->read_ns ? began - watch->read_ns : 0;
    watch->read_ns = began;
}

// Returns an errno, or 0.
static int draw(struct watch *watch)
{
    struct export_options export = prepare_export(watch->options, watch->metric, STDOUT_FILENO);
    struct writer out = writer_to(STDOUT_FILENO);
    struct winsize size;

    export.sort = watch->sort;
    if (watch->is_on_screen && !export.limit && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 &&
        size.ws_row > 0)
        export.limit = amount_max(size.ws_row - TOP_OTHER_LINES - 1, 1);
    write_string(&out, watch->is_on_screen ? CLEAR_SCREEN : "");
    if (watch->problem.message)
        write_paragraph(&out, "Waiting   ", watch->problem.message, export.width);
    else
        write_top(&out, &watch->profile, &watch->activity, watch->elapsed_ns, &export);
    write_string(&out, watch->is_on_screen ? "Sort by s self, t total, c calls; q quits.\n" : "\n");
    return writer_finish(&out);
}

// Returns whether to go on.
static bool wait_until(struct watch *watch, int64_t deadline_ns)
{
    for (int64_t now; (now = now_ns()) < deadline_ns;) {
        int key = keyboard_wait(deadline_ns - now);

        if (key == KEY_QUIT)
            return false;
        if (key == 's' || key == 't' || key == 'c') {
            watch->sort = key == 's' ? SORT_SELF : key == 't' ? SORT_TOTAL : SORT_CALLS;
            draw(watch);
        }
    }
    return true;
}

static bool watch_run(struct watch *watch, struct error *error)
{
    const struct settings *settings = watch->options->settings;
    int64_t interval_ns = settings->interval_ns ? settings->interval_ns : SECOND_NS;

    for (size_t shown = 1;; shown++) {
        int64_t began = now_ns();

        take_reading(watch);
        // While it runs, a program may yet be resumed, or call what a filter asks for.
        if (watch->problem.message && !is_running(&watch->profile))
            return error_set(error, "%s", watch->problem.message);

        int failure = draw(watch);
        int64_t now = now_ns();

        if (failure && failure != EPIPE)
            return error_set(error, "cannot write the output: %s", strerror(failure));
        // A large trace is read less often, so that this takes at most half of a processor.
        if (failure || shown == settings->count || !is_running(&watch->profile) ||
            !wait_until(watch, amount_max(began + interval_ns, now + (now - began))))
            return true;
        profile_free(&watch->profile);
    }
}

static enum status run(const struct options *options, struct error *error)
{
    struct watch watch = {.options = options, .is_on_screen = is_capable_terminal(STDOUT_FILENO)};

    progress_listen(NULL);
    keyboard_open(watch.is_on_screen);

    bool success = watch_run(&watch, error);

    keyboard_close();
    activity_free(&watch.activity);
    profile_free(&watch.profile);
    error_free(&watch.problem);
    return success ? STATUS_SUCCESS : STATUS_FAILURE;
}

static const struct option table[] = {
    {"interval", 0, "TIME", set_interval, 0, "read the trace every TIME; 1s by default"},
    {"count", 0, "N", set_count, 0, "stop after N screens"},
};

static const struct option_group top_options = OPTION_GROUP(NULL, table);
static const struct option_group *const groups[] = {&general_options, &top_options,
                                                    &display_options, &filter_options, NULL};

const struct command top_command = {
    .name = "top",
    .operands = "[TRACE]...",
    .summary = "Show what a program that is running spends its time on.",
    .description =
        "The first screen covers all so far, and each later one the time since the one "
        "before.\nIt ends when the program does, or at q. By default TRACE is trace.bin.\n",
    .groups = groups,
    .refused = (const char *const[]){"output", "keep-arguments", "min-share", NULL},
    .settings_size = sizeof(struct settings),
    .check = check,
    .run = run,
};
