#include "tools/command/light.h"

#include "runtime/run/sampler_offer.h"
#include "tools/command/first_trace.h"
#include "tools/command/run_options.h"
#include "tools/command/sampling.h"
#include "tools/sampler/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// What the sampler is sent. It answers the first with its offer, and the others with a byte if it
// goes on, and else by ending.
struct request {
    enum { FOLLOW, TAKE_TRACE, SETTLE } kind;
    int value;         // a pid; a status
    uint64_t messages; // for the offer
    char path[PATH_MAX];
};

// Returns the socket's new number.
static int leave_program(int socket)
{
    sigset_t all;

    setsid();
    prctl(PR_SET_NAME, "cprof-sampler");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // Or what was sent to the program's group a moment ago would end this process.
    for (sigfillset(&all); sigtimedwait(&all, NULL, &(struct timespec){0}) > 0;)
        continue;
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
    close_all_but(socket);
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        open("/dev/null", O_RDWR);
    return chdir("/") == 0 ? socket : -1;
}

static bool receive(int socket, struct request *request)
{
    return TEMP_FAILURE_RETRY(recv(socket, request, sizeof *request, 0)) == sizeof *request;
}

static void serve(int socket)
{
    static struct sampler sampler;
    static struct text offer;
    static struct request request;
    uint64_t hz = sampling_rate();

    if (!receive(socket, &request) || request.kind != FOLLOW ||
        sampler_open(&sampler, request.value, 0, hz, sampling_events()) != 0)
        return;
    sampler_offer_write(&offer, request.value, hz, sampler.history.rings.following.with_kernel,
                        request.messages);
    send(socket, offer.data, offer.size, MSG_NOSIGNAL);
    for (sampler_work(&sampler, socket); receive(socket, &request);
         sampler_work(&sampler, socket)) {
        if (request.kind == TAKE_TRACE
                ? !sampler_take_trace(&sampler, request.path,
                                      run_options_number("CPROF_SNAPSHOT_EVERY", 0))
                : !sampler_settle(&sampler, request.value))
            return;
        send(socket, "", 1, MSG_NOSIGNAL);
    }
    sampler_work(&sampler, -1);
    sampler_close(&sampler);
}

static void start(struct light_sampler *sampler, bool is_detached)
{
    int ends[2];

    *sampler = (struct light_sampler){0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;

    pid_t pid = fork();

    if (pid == 0) {
        if (!is_detached || fork() == 0)
            serve(leave_program(ends[1]));
        _exit(0);
    }
    close(ends[1]);
    if (pid > 0)
        *sampler = (struct light_sampler){pid, ends[0]};
    else
        close(ends[0]);
}

void light_start(struct light_sampler *sampler)
{
    start(sampler, false);
}

// Returns the size of the answer, which is 0 if the sampler has ended.
static size_t ask(const struct light_sampler *sampler, struct request request, char *answer,
                  size_t capacity)
{
    if (sampler->pid == 0 || send(sampler->socket, &request, sizeof request, MSG_NOSIGNAL) < 0)
        return 0;

    ssize_t size = TEMP_FAILURE_RETRY(recv(sampler->socket, answer, capacity, 0));

    return size > 0 ? size : 0;
}

static void make_trace(const struct light_sampler *sampler, char *const *program)
{
    struct request request = {.kind = TAKE_TRACE};
    char answer;
    int descriptor = first_trace_create_for_exec(program, request.path);

    if (descriptor < 0)
        return;
    if (ask(sampler, request, &answer, 1) != 0)
        complain(STATUS_SUCCESS, "%s" SAMPLED_WITHOUT_HOOKS, program[0]);
    close(descriptor);
}

void light_join(const struct light_sampler *sampler, char *const *program)
{
    char offer[256] = "";

    if (ask(sampler, (struct request){FOLLOW, getpid(), .messages = sampler_offer_messages()},
            offer, sizeof offer - 1) == 0)
        return;
    if (program)
        make_trace(sampler, program);
    setenv(SAMPLER_VARIABLE, offer, true);
    // Yama lets only ancestors read a blocked thread's stack.
    prctl(PR_SET_PTRACER, sampler_offer_read(offer).pid);
}

void light_start_detached(char *const *program)
{
    struct light_sampler sampler;

    start(&sampler, true);
    if (sampler.pid == 0)
        return;
    waitpid(sampler.pid, NULL, 0);
    light_join(&sampler, program);
    close(sampler.socket);
}

void light_note_reaped(struct light_sampler *sampler, pid_t pid)
{
    if (sampler->pid != 0 && pid == sampler->pid) {
        close(sampler->socket);
        *sampler = (struct light_sampler){0};
    }
}

void light_settle(struct light_sampler *sampler, int status)
{
    char answer;

    if (sampler->pid != 0)
        kill(sampler->pid, SIGCONT);
    if (ask(sampler, (struct request){SETTLE, .value = status}, &answer, 1) == 0 &&
        sampler->pid != 0)
        light_note_reaped(sampler, waitpid(sampler->pid, NULL, 0));
}
