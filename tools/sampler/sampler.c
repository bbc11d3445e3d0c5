#include "tools/sampler/sampler.h"

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/run/sampler_offer.h"
#include "tools/sampler/thread_events.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    // Between looks at blocked threads, and updates of the traces: on average, and while all is
    // idle.
    LOOK_INTERVAL_NS = 10000000,
    IDLE_LOOK_INTERVAL_NS = 40000000,
    WATCHING_LOOK_INTERVAL_NS = 2000000, // so that a slow call's one wait is not missed
    LOOKS_AT_ONCE = 16,
    PRIORITY_RAISE = 10,
    TURNS_INTERVAL_NS = 50000000,
    ENDLESS_NS = 1000000000,
};

#define LONGEST_IDLE_NS UINT64_C(5000000000)

static volatile sig_atomic_t is_hurried;

// Of many threads that are blocked, a random few are looked at each time.
static void look_at_threads(struct sampler *sampler, const struct task_process *process,
                            uint64_t now, uint64_t one_in)
{
    for (struct task *task = process->threads; task; task = task->next) {
        recording_check_cpu_time(task);
        if (!recording_needs_look(task))
            continue;
        sampler->newly_blocked++;
        if (trace_hash_word(now * TRACE_HASH_SEED, task->tid) % one_in == 0)
            recording_look_at_blocked(task, (now - sampler->last_look) * one_in);
    }
}

static void look_and_write(struct sampler *sampler, uint64_t now, bool is_last)
{
    uint64_t one_in = 1 + sampler->newly_blocked / LOOKS_AT_ONCE;
    bool has_watches = false;

    sampler->newly_blocked = 0;
    each_process(process, &sampler->history.tasks) {
        if (!process->recording)
            continue;
        has_watches |= destination_has_watches(process->recording->destination);
        history_advance(process, now);
        look_at_threads(sampler, process, now, one_in);
    }
    traces_write(&sampler->history.traces, now, is_last);
    if (traces_are_in_use(&sampler->history.traces))
        sampler->last_use = now;

    // At random, so as not to keep step with a program's own timers.
    uint64_t interval = has_watches ? WATCHING_LOOK_INTERVAL_NS
                        : sampler->history.has_had_records || sampler->newly_blocked != 0
                            ? LOOK_INTERVAL_NS
                            : IDLE_LOOK_INTERVAL_NS;

    sampler->last_look = now;
    sampler->next_look = now + interval / 2 + trace_hash_word(TRACE_HASH_SEED, now) % interval;
    sampler->history.has_had_records = false;
}

// A file that is mapped here may be cut by someone else. What is gone then reads as zeros.
static void replace_page(int number, siginfo_t *fault, void *context)
{
    uintptr_t page = getauxval(AT_PAGESZ), start = (uintptr_t)fault->si_addr / page * page;

    (void)context;
    if (fault->si_code <= SI_USER || SYSTEM(mmap, start, page, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        signal(number, SIG_DFL);
}

static void raise_limit(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void note_hurry(int number)
{
    (void)number;
    is_hurried = true;
}

int sampler_open(struct sampler *sampler, uint32_t pid, uint32_t tid, uint64_t hz,
                 struct event_list events)
{
    char offsets[128] = "";

    // In a time namespace, the records' times are by another clock than this process's.
    system_read_text("/proc/self/timens_offsets", offsets, sizeof offsets);
    if (strcspn(offsets, "123456789") < strcspn(offsets, "\n"))
        return -ETIME;
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_MEMLOCK);
    // Where that is allowed: beside hundreds of busy threads, it would not keep up.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - PRIORITY_RAISE);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SAMPLER_HURRY_SIGNAL,
              &(struct sigaction){.sa_handler = note_hurry, .sa_flags = SA_RESTART}, NULL);
    sampler->last_use = sampler->last_look = clock_read_ns(CLOCK_MONOTONIC);
    sampler->next_look = sampler->last_look + LOOK_INTERVAL_NS;
    traces_init(&sampler->history.traces, &sampler->history.tasks, pid, sampler->last_look);

    int error = rings_open(&sampler->history.rings, tid != 0 ? tid : pid, hz, events, tid != 0);

    thread_events_prepare(&sampler->history.rings.following);
    return error;
}

bool sampler_take_trace(struct sampler *sampler, const char *path, uint64_t snapshot_interval_ns)
{
    struct shared_trace trace;

    if (!shared_trace_take(&trace, path))
        return false;
    trace.invitation.snapshot_interval_ns = snapshot_interval_ns;
    traces_take_home(&sampler->history.traces, &trace, sampler->last_look);
    sampler->history.traces.records_all = sampler->history.rings.following.is_at_once;
    return true;
}

static bool is_done(const struct sampler *sampler)
{
    return sampler->history.rings.have_ended && !sampler->history.tasks.processes &&
           sampler->history.traces.closing.count == 0 && sampler->history.traces.is_home_closed;
}

// A descendant that nothing is recorded of must not keep this process and its rings for good.
static bool is_left_over(const struct sampler *sampler, uint64_t now)
{
    return now - sampler->last_use > LONGEST_IDLE_NS && sampler->history.traces.first_has_ended;
}

static void read_turns(struct sampler *sampler, uint64_t now)
{
    const struct event_list *list = &sampler->history.rings.following.events;

    for (unsigned index = 0; index < list->count; index++) {
        if (list->events[index]->type == PERF_TYPE_HARDWARE)
            thread_events_note_turns(list->events[index], rings_read_turns(&sampler->history.rings,
                                                                           list->events[index]));
    }
    sampler->next_turns = now + TURNS_INTERVAL_NS;
}

static uint64_t take_round(struct sampler *sampler, bool is_last)
{
    uint64_t now = clock_read_ns(CLOCK_MONOTONIC);

    is_last |= __atomic_exchange_n(&is_hurried, false, __ATOMIC_SEQ_CST);
    if (now >= sampler->next_turns)
        read_turns(sampler, now);
    history_read(&sampler->history, now);
    if (sampler->history.rings.have_ended)
        traces_close_home(&sampler->history.traces, now);
    if (now >= sampler->next_look || is_last || sampler->history.rings.have_ended)
        look_and_write(sampler, now, is_last);
    return now;
}

void sampler_work(struct sampler *sampler, int descriptor)
{
    for (uint64_t now = clock_read_ns(CLOCK_MONOTONIC);
         sampler->history.rings.following.is_at_once
             ? !sampler->history.traces.first_has_ended
             : descriptor >= 0 || !(is_done(sampler) || is_left_over(sampler, now));) {
        uint64_t rest = sampler->next_look > now && !is_hurried ? sampler->next_look - now : 0;

        if (rings_wait(&sampler->history.rings, descriptor, is_done(sampler) ? ENDLESS_NS : rest))
            return;
        now = take_round(sampler, false);
    }
}

static void note_status(const char *path, uint32_t pid, int status)
{
    struct member member;

    if (path && member_open(&member, path, O_RDWR) == 0) {
        if (member.header.pid == pid)
            member_settle(&member, trace_ending_of_wait(status));
        member_close(&member);
    }
}

static int trim(const struct member *found, int error, void *unused)
{
    struct member member;

    (void)unused;
    if (error == 0 && member_open(&member, found->path, O_RDWR) == 0) {
        member_trim(&member);
        member_close(&member);
    }
    return 0;
}

// A process whose records were lost has left its trace's spare room for the sampler to give back.
static void trim_missed_traces(const char *home_path)
{
    struct member home;

    if (home_path && member_open(&home, home_path, O_RDONLY) == 0) {
        members_visit(&home, trim, NULL);
        member_close(&home);
    }
}

bool sampler_settle(struct sampler *sampler, int status)
{
    rings_wait(&sampler->history.rings, -1, 0);
    take_round(sampler, true);
    note_status(sampler->history.traces.programs_trace, sampler->history.traces.first_pid, status);
    note_status(sampler->history.traces.home_path, sampler->history.traces.first_pid, status);
    if (sampler->history.rings.have_ended)
        trim_missed_traces(sampler->history.traces.home_path);
    return !sampler->history.rings.have_ended;
}

bool sampler_close(struct sampler *sampler)
{
    uint64_t now = take_round(sampler, true);

    rings_close(&sampler->history.rings);
    traces_close_home(&sampler->history.traces, now);
    traces_write(&sampler->history.traces, now, true);
    return !sampler->history.traces.has_lost_samples;
}
