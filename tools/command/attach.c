// cprof attach. This process is the sampler, and does nothing to the one that it samples but read.
#include "analyzer/base/units.h"
#include "runtime/os/system.h"
#include "tools/cache/cache.h"
#include "tools/command/compressor.h"
#include "tools/command/first_trace.h"
#include "tools/command/run_options.h"
#include "tools/command/sampling.h"
#include "tools/command/spool.h"
#include "tools/sampler/attaching.h"
#include "typed.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000, SHORTEST_NS = 1000000 };

static uint64_t duration_ns; // or 0

static bool set_duration(struct options *options UNUSED, const char *value, struct error *error)
{
    return (typed_amount(value, TYPED_TIME, SECOND_NS, &duration_ns) &&
            duration_ns >= SHORTEST_NS) ||
           error_set(error, "--duration needs a time from 1ms, such as 10s or 2m; not '%s'.",
                     value);
}

static const struct option table[] = {
    {"duration", 0, "TIME", set_duration, 0, "stop after TIME, as in 10s"},
    {"output", 'o', "FILE", run_options_apply, 0, "write to FILE; - is standard output"},
    {"hz", 0, "N", run_options_apply, 0, "take N samples a second"},
    {"event", 0, "A,B", run_options_apply, 0, "sample on events, such as page-faults"},
    {"snapshot-every", 0, "TIME", run_options_apply, 0, "take a snapshot every TIME, as in 5s"},
    HELP_OPTION(run_options_ask_help),
};

static int write_help(void)
{
    struct writer out = writer_to(STDOUT_FILENO);

    write_string(&out, "Usage: cprof attach PID [OPTION]...\n"
                       "Sample a process that is already running.\n\n"
                       "Its threads and children are sampled too, until it ends, the time is up, "
                       "or Ctrl-C.\nThe trace is trace.bin, which cprof top can watch meanwhile."
                       "\n\nOptions:\n");
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        run_options_write_row(&out, &table[index]);
        write_character(&out, '\n');
    }
    return finish_output(&out);
}

static bool parse(struct options *options, char **arguments, uint32_t *pid, struct error *error)
{
    static const struct option_group group = OPTION_GROUP(NULL, table);
    static const struct option_group *const groups[] = {&group, NULL};
    struct option_parser *parser = &options->parser;

    *parser = (struct option_parser){.command = "attach", .groups = groups, .next = arguments};
    while (option_parser_read(parser, options, error) && *parser->next && !options->wants_help) {
        const char *word = *parser->next++;
        char *rest;
        long number = strtol(word, &rest, 10);

        if (*pid != 0 || (rest != word && *rest == ' ' && rest[strspn(rest, " \t\r\n")] != '\0'))
            return error_set(error, "attach takes one process, with all its children.");
        if (number <= 0 || number > INT_MAX || rest[strspn(rest, " \t\r\n")] != '\0')
            return error_set(error, "'%s' is not a process id. pgrep finds one by its name.", word);
        *pid = (uint32_t)number;
    }
    return options->wants_help ||
           (!error->message &&
            (*pid != 0 || error_set(error, "name a process, as in: cprof attach 1234")));
}

// The number after `label` in the process's status, or -1.
static long read_status(uint32_t pid, const char *label)
{
    char *path = memory_format("/proc/%u/status", pid), text[4096];

    system_read_text(path, text, sizeof text);
    free(path);
    return strstr(text, label) ? strtol(strstr(text, label) + strlen(label), NULL, 10) : -1;
}

static char *explain_denial(uint32_t pid)
{
    long owner = read_status(pid, "\nUid:");
    const struct passwd *user = owner >= 0 ? getpwuid((uid_t)owner) : NULL;

    if (owner >= 0 && owner != geteuid() && geteuid() != 0)
        return user ? memory_format("it belongs to another user, %s. Run cprof as that user, or "
                                    "with sudo.",
                                    user->pw_name)
                    : memory_format("it belongs to another user, number %ld. Run cprof as that "
                                    "user, or with sudo.",
                                    owner);
    if (!perf_event_is_available(NULL))
        return sampling_explain_refusal();
    return memory_copy_string(
        "it has privileges or another group, or has made itself undumpable, and the kernel lets no "
        "ordinary process look into it. Run cprof with sudo.");
}

static int refuse(uint32_t pid, int error)
{
    static const struct {
        int error;
        const char *reason;
    } reasons[] = {
        {ESRCH, "there is no such process."},
        {ENOMEM, "too little memory may be locked for its samples. Raise ulimit -l, or "
                 "kernel.perf_event_mlock_kb."},
        {EMFILE, "each of its threads needs a descriptor on each processor, and there are too few. "
                 "Raise the hard limit, ulimit -Hn."},
        {ETIME, "cprof runs in a time namespace, whose clock is not the kernel's. Run it outside."},
    };
    char *reason = NULL;

    for (size_t index = 0; index < COUNT_OF(reasons); index++) {
        if (reasons[index].error == error)
            reason = memory_copy_string(reasons[index].reason);
    }
    if (!reason)
        reason = error == EACCES || error == EPERM || error == ENOSYS
                     ? explain_denial(pid)
                     : memory_format("%s.", strerror(error));
    complain(STATUS_FAILURE, "cannot attach to %u: %s", pid, reason);
    free(reason);
    return STATUS_FAILURE;
}

// Readable when it is time to stop.
static int watch_for_stop(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
    sigset_t stops;

    sigemptyset(&stops);
    for (size_t index = 0; index < COUNT_OF(numbers); index++)
        sigaddset(&stops, numbers[index]);
    if (signal(SIGHUP, SIG_IGN) == SIG_IGN) // as under nohup
        sigdelset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &stops, SFD_CLOEXEC);
}

// Sets `*has_trace` once there is one, even if it then fails.
static int sample(uint32_t pid, bool *has_trace)
{
    static struct sampler sampler;
    int stop = watch_for_stop();
    int error = perf_event_is_available(NULL)
                    ? attaching_begin(&sampler, pid, sampling_rate(), sampling_events())
                    : -EACCES;
    size_t refused = 0;
    char path[PATH_MAX];

    if (error != 0)
        return refuse(pid, -error);

    int descriptor = first_trace_create_for_running(pid, attaching_first_thread(), path);

    if (descriptor < 0)
        return STATUS_FAILURE;
    if (!sampler_take_trace(&sampler, path, run_options_number("CPROF_SNAPSHOT_EVERY", 0)))
        return complain(STATUS_FAILURE, "cannot map %s. Choose another place with -o.", path);
    close(descriptor);
    if ((error = attaching_finish(&sampler, &refused)) != 0) {
        unlink(path);
        return refuse(pid, -error);
    }
    if (refused != 0)
        complain(STATUS_SUCCESS,
                 "%zu of its descendants may not be sampled by this user, and %s left out.",
                 refused, plural(refused, "is", "are"));
    complain(STATUS_SUCCESS, "sampling %u into %s; Ctrl-C stops.", pid, path);
    setitimer(ITIMER_REAL,
              &(struct itimerval){.it_value = {(time_t)(duration_ns / SECOND_NS),
                                               (long)(duration_ns % SECOND_NS / 1000)}},
              NULL);
    *has_trace = true;
    sampler_work(&sampler, stop);
    if (!sampler_close(&sampler))
        return complain(STATUS_FAILURE, "%s is incomplete: it could not grow, or was overwritten.",
                        path);
    return access(path, F_OK) == 0
               ? STATUS_SUCCESS
               : complain(STATUS_FAILURE, "%s was deleted or moved meanwhile.", path);
}

static int sample_and_send(uint32_t pid, const char *output, const char *compressor)
{
    char *spool = spool_create();
    bool has_trace = false;
    struct sink sink;

    if (!spool)
        return STATUS_FAILURE;

    bool is_open = sink_open(&sink, output, compressor);
    int status = is_open ? sample(pid, &has_trace) : STATUS_FAILURE;

    if (is_open && !has_trace)
        sink_abandon(&sink);
    if (has_trace && !spool_deliver(spool, &sink))
        return complain(STATUS_FAILURE, "the trace is kept in %s.", spool);
    spool_remove(spool);
    return status;
}

int command_attach(char **arguments)
{
    struct options options = {0};
    struct error error = {0};
    uint32_t pid = 0;

    // They are for a program that starts under cprof.
    unsetenv("CPROF_TIME");
    unsetenv("CPROF_PAUSED");
    if (!parse(&options, arguments, &pid, &error))
        return complain(STATUS_USAGE, "%s", error.message);
    if (options.wants_help)
        return write_help();

    cache_prepare();

    long leader = read_status(pid, "\nTgid:"); // `ps -L` and top show threads' ids
    const char *output = getenv("CPROF_OUTPUT");

    if (leader <= 0)
        return refuse(pid, kill((pid_t)pid, 0) == 0 || errno == EPERM ? EACCES : ESRCH);
    if (leader == getpid())
        return refuse(pid, ESRCH);
    if (perf_event_is_available(NULL))
        sampling_settle_events();
    if (output && *output && (compressor_for(output) || sink_is_stream(output)))
        return sample_and_send((uint32_t)leader, memory_copy_string(output),
                               compressor_for(output));
    return sample((uint32_t)leader, &(bool){false});
}
