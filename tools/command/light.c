#include "tools/command/light.h"

#include "runtime/run/sampler_offer.h"
#include "tools/command/run_options.h"
#include "tools/sampler/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_HZ = 2000 };

// What the sampler is sent. It answers the first with its offer, and the second with a byte if it
// goes on, and else by ending.
struct request {
    enum { FOLLOW, SETTLE } kind;
    int value; // a pid; a status
};

bool light_can_sample(void)
{
    const char *timing = getenv("CPROF_TIME");

    return timing && strcmp(timing, "light") == 0 && perf_event_is_available(NULL);
}

static void raise_limit(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// Returns the socket's new number.
static int leave_program(int socket)
{
    sigset_t all;

    setsid();
    prctl(PR_SET_NAME, "cprof-sampler");
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_MEMLOCK);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_IGN);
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
    struct request request;
    uint64_t hz = run_options_number("CPROF_HZ", USUAL_HZ);

    if (!receive(socket, &request) || request.kind != FOLLOW ||
        !sampler_open(&sampler, request.value, hz))
        return;
    sampler_offer_write(&offer, request.value, hz, sampler.rings.following.with_kernel);
    send(socket, offer.data, offer.size, MSG_NOSIGNAL);
    for (sampler_work(&sampler, socket); receive(socket, &request);
         sampler_work(&sampler, socket)) {
        if (!sampler_settle(&sampler, request.value))
            return;
        send(socket, "", 1, MSG_NOSIGNAL);
    }
    sampler_work(&sampler, -1);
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

void light_join(const struct light_sampler *sampler)
{
    char offer[256] = "";

    if (ask(sampler, (struct request){FOLLOW, getpid()}, offer, sizeof offer - 1) == 0)
        return;
    setenv(SAMPLER_VARIABLE, offer, true);
    // Yama lets only ancestors read a blocked thread's stack.
    prctl(PR_SET_PTRACER, sampler_offer_read(offer).pid);
}

void light_start_detached(void)
{
    struct light_sampler sampler;

    start(&sampler, true);
    if (sampler.pid == 0)
        return;
    waitpid(sampler.pid, NULL, 0);
    light_join(&sampler);
    close(sampler.socket);
}

static void reap(struct light_sampler *sampler, int options)
{
    if (sampler->pid != 0 && waitpid(sampler->pid, NULL, options) != 0) {
        close(sampler->socket);
        *sampler = (struct light_sampler){0};
    }
}

void light_check(struct light_sampler *sampler)
{
    reap(sampler, WNOHANG);
}

void light_settle(struct light_sampler *sampler, int status)
{
    char answer;

    if (sampler->pid != 0)
        kill(sampler->pid, SIGCONT);
    if (ask(sampler, (struct request){SETTLE, status}, &answer, 1) == 0)
        reap(sampler, 0);
}
