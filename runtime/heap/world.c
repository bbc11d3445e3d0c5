#include "runtime/heap/world.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "runtime/os/system.h"
#include "runtime/os/text.h"
#include "runtime/os/threading.h"

enum {
    HELPER_STACK = 64 << 10,
    STOP_SECONDS = 5,
    IDLE_SECONDS = 10,
    RESTART_UNLESS_HANDLED = 514, // the kernel's ERESTARTNOHAND
};

// libc's other name for it, which no sanitizer intercepts.
extern __typeof__(clone) __clone;

// The kernel sets GONE when the helper ends, however it does.
enum { GONE, CREATED, STOPPING, STOPPED, RESUMING };

static int state_of(const struct world *world)
{
    return __atomic_load_n(&world->state, __ATOMIC_ACQUIRE);
}

static void advance(struct world *world, int from, int to)
{
    __atomic_compare_exchange_n(&world->state, &from, to, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_RELAXED);
    SYSTEM(futex, &world->state, FUTEX_WAKE, 2);
}

// False if the state is still the same when the time is up.
static bool await_change(struct world *world, int state, int seconds)
{
    while (state_of(world) == state) {
        if (SYSTEM(futex, &world->state, FUTEX_WAIT, state,
                   &(struct timespec){.tv_sec = seconds}) == -ETIMEDOUT)
            return false;
    }
    return true;
}

static long transfer(int request, int tid, int set, void *registers, size_t size)
{
    struct iovec place = {registers, size};

    return SYSTEM(ptrace, request, tid, set, &place);
}

static bool read_registers(struct stopped_thread *thread)
{
    struct user_regs_struct *general = &thread->registers.general;

    if (transfer(PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, general, sizeof *general) != 0)
        return false;
    transfer(PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &thread->registers.vector,
             sizeof thread->registers.vector);
#if defined(__x86_64__)
    thread->sp = general->rsp;
    thread->thread_pointer = general->fs_base;
    // The kernel restarts most calls after a stop, but lets epoll_wait and a few others fail.
    if ((long)general->orig_rax >= 0 && general->orig_rax != SYS_close &&
        (long)general->rax == -EINTR) {
        general->rax = -RESTART_UNLESS_HANDLED;
        transfer(PTRACE_SETREGSET, thread->tid, NT_PRSTATUS, general, sizeof *general);
    }
#else
    thread->sp = general->sp;
    transfer(PTRACE_GETREGSET, thread->tid, NT_ARM_TLS, &thread->thread_pointer,
             sizeof thread->thread_pointer);
#endif
    return true;
}

// A thread that has ended cannot be traced, but may still be listed.
static bool has_ended(const struct world *world, int tid)
{
    static struct text path;
    char line[128];

    text_cut(&path, 0);
    text_add_decimal(&path, (uint64_t)tid);
    text_add(&path, "/stat");
    long descriptor = SYSTEM(openat, world->tasks, path.data, O_RDONLY | O_CLOEXEC);
    long at = descriptor < 0 ? descriptor : SYSTEM(read, descriptor, line, sizeof line - 2);

    if (descriptor >= 0)
        SYSTEM(close, descriptor);
    if (at <= 0)
        return at == -ENOENT || at == -ESRCH;
    while (at > 0 && line[at - 1] != ')')
        at--;
    return line[at + 1] == 'Z' || line[at + 1] == 'X';
}

static bool stop_thread(struct world *world, int tid)
{
    int status = 0;

    // The ids in /proc may be those of another namespace.
    if (SYSTEM(tgkill, world->pid, tid, 0) != 0 ||
        SYSTEM(ptrace, PTRACE_SEIZE, tid, 0, PTRACE_O_TRACEEXIT) != 0)
        return has_ended(world, tid);
    SYSTEM(ptrace, PTRACE_INTERRUPT, tid);
    if (SYSTEM(wait4, tid, &status, __WALL) != tid || !WIFSTOPPED(status))
        return true;
    struct stopped_thread thread = {.tid = tid, .signal = status >> 16 == 0 ? WSTOPSIG(status) : 0};
    bool read = read_registers(&thread);

    if (buffer_append(&world->threads, thread))
        return read;
    SYSTEM(ptrace, PTRACE_DETACH, tid, 0, thread.signal);
    return false;
}

// Threads are listed in the order of their making, so `*hint` usually finds one at once.
static bool is_stopped(const struct world *world, size_t known, size_t *hint, int tid)
{
    for (size_t tried = 0; tried < known; tried++) {
        if (world->threads.items[(*hint)++ % known].tid == tid)
            return true;
    }
    return false;
}

static bool stop_listed_threads(struct world *world)
{
    _Alignas(struct dirent64) char entries[4096];
    size_t known = world->threads.count, hint = 0;
    long size;

    SYSTEM(lseek, world->tasks, 0, SEEK_SET);
    while ((size = SYSTEM(getdents64, world->tasks, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            uint64_t tid;

            if (string_parse_number(((struct dirent64 *)(entries + at))->d_name, 10, &tid) &&
                (int)tid != world->own_tid && !is_stopped(world, known, &hint, (int)tid) &&
                !stop_thread(world, (int)tid))
                return false;
        }
    }
    return size == 0;
}

// Until it is stopped, a thread may start others.
static bool stop_all_threads(struct world *world)
{
    size_t before;

    do {
        before = world->threads.count;
        if (!stop_listed_threads(world))
            return false;
    } while (world->threads.count != before);
    return true;
}

static void hold(struct world *world)
{
    unsigned progress;

    advance(world, STOPPING, STOPPED);
    do
        progress = __atomic_load_n(&world->progress, __ATOMIC_RELAXED);
    while (!await_change(world, STOPPED, IDLE_SECONDS) &&
           progress != __atomic_load_n(&world->progress, __ATOMIC_RELAXED));
    advance(world, STOPPED, RESUMING);
}

// It has its maker's thread-local storage, and so calls nothing of libc's.
static int run_helper(void *argument)
{
    struct world *world = argument;

    // An inherited seccomp filter may kill it. A limit of 1 keeps even a crash reporter from its
    // core.
    SYSTEM(prlimit64, 0, RLIMIT_CORE, (&(struct rlimit){1, 1}), NULL);
    SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (await_change(world, CREATED, STOP_SECONDS) && stop_all_threads(world))
        hold(world);
    for (size_t i = 0; i < world->threads.count; i++)
        SYSTEM(ptrace, PTRACE_DETACH, world->threads.items[i].tid, 0,
               world->threads.items[i].signal);
    return 0;
}

// The directory has a link from each thread's, and two more.
static bool has_one_thread(const struct world *world)
{
    struct stat status = {0};

    return SYSTEM(fstat, world->tasks, &status) == 0 && status.st_nlink == 3;
}

bool world_stop(struct world *world)
{
    // With no signal for its end, neither SIGCHLD nor wait shows it to the program.
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID;

    world->tasks = -1;
    if (threading_is_alone())
        return true;
    world->pid = (int)SYSTEM(getpid, 0);
    world->own_tid = (int)SYSTEM(gettid, 0);
    world->tasks = system_open("/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
    if (has_one_thread(world))
        return true;
    if (world->tasks < 0 || !buffer_reserve(&world->helper_stack, HELPER_STACK))
        return false;
    world->state = CREATED;
    world->helper = __clone(run_helper, world->helper_stack.items + HELPER_STACK, flags, world,
                            NULL, NULL, &world->state);
    if (world->helper < 0)
        return false;
    SYSTEM(prctl, PR_SET_PTRACER, world->helper);
    advance(world, CREATED, STOPPING);
    return await_change(world, STOPPING, STOP_SECONDS) && state_of(world) == STOPPED;
}

bool world_is_stopped(struct world *world)
{
    __atomic_store_n(&world->progress, world->progress + 1, __ATOMIC_RELAXED);
    return world->helper == 0 || state_of(world) == STOPPED;
}

void world_resume(struct world *world)
{
    if (world->helper > 0) {
        // If it is still waiting for a thread to stop, its end lets the others go.
        if (state_of(world) == STOPPING)
            SYSTEM(kill, world->helper, SIGKILL);
        advance(world, STOPPED, RESUMING);
        SYSTEM(wait4, world->helper, NULL, __WALL);
    }
    if (world->tasks >= 0)
        SYSTEM(close, world->tasks);
    buffer_free(&world->threads);
    buffer_free(&world->helper_stack);
}
