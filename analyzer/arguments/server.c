// Any local user can connect to an abstract socket. So nothing here waits for a client, and only
// requests with the key count as a reason to stay.
#include "analyzer/arguments/server.h"

#include "analyzer/arguments/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LINGER_MS = 2000, CHECK_INTERVAL_MS = 250, MOST_CLIENTS = 512 };

// The first of the descriptors that are polled. The clients follow.
enum { LISTENER, PROGRAM, FIRST_CLIENT };

struct server {
    const char *key;
    pid_t program;
    bool has_ended;
    int64_t last_needed_ms;
    struct describer describer;
    struct pollfd polled[FIRST_CLIENT + MOST_CLIENTS];
    int64_t last_request_ms[FIRST_CLIENT + MOST_CLIENTS]; // 0 if it has made none
    size_t count;
};

static int64_t now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000 + 1;
}

// Takes as long whichever bytes differ.
static bool has_key(const struct describer_request *request, const char *key)
{
    unsigned differences = 0;
    for (size_t i = 0; i < DESCRIBER_KEY_SIZE; i++)
        differences |= (unsigned char)(request->key[i] ^ key[i]);
    return differences == 0;
}

// Says whether to keep the client.
static bool serve_client(struct server *server, size_t index)
{
    struct {
        struct describer_request request;
        char path[PATH_MAX];
    } message;
    int client = server->polled[index].fd;
    ssize_t size = recv(client, &message, sizeof message, 0);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR;
    if (size < DESCRIBER_KEY_SIZE || !has_key(&message.request, server->key))
        return false;
    struct trace_signature *signature =
        describer_answer(&server->describer, &message.request, (size_t)size);
    ssize_t sent = signature ? send(client, signature, signature->size, MSG_NOSIGNAL)
                             : send(client, "", 1, MSG_NOSIGNAL);
    free(signature);
    server->last_needed_ms = server->last_request_ms[index] = now_ms();
    return sent > 0;
}

static void drop_client(struct server *server, size_t index)
{
    close(server->polled[index].fd);
    for (server->count--; index < server->count; index++) {
        server->polled[index] = server->polled[index + 1];
        server->last_request_ms[index] = server->last_request_ms[index + 1];
    }
}

static void drop_idlest_client(struct server *server)
{
    size_t idlest = FIRST_CLIENT;
    for (size_t i = FIRST_CLIENT; i < server->count; i++)
        idlest = server->last_request_ms[i] < server->last_request_ms[idlest] ? i : idlest;
    drop_client(server, idlest);
}

static void accept_client(struct server *server)
{
    int client = accept4(server->polled[LISTENER].fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client < 0) {
        if (errno == EMFILE && server->count > FIRST_CLIENT)
            drop_idlest_client(server);
        else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
            poll(NULL, 0, CHECK_INTERVAL_MS); // or a lasting failure would make this spin
        return;
    }
    if (server->count == FIRST_CLIENT + MOST_CLIENTS)
        drop_idlest_client(server);
    server->last_request_ms[server->count] = 0;
    server->polled[server->count++] = (struct pollfd){.fd = client, .events = POLLIN};
}

// Without a pidfd, the program counts as running until its parent has waited for it.
static void check_program(struct server *server)
{
    struct pollfd *program = &server->polled[PROGRAM];
    if (server->has_ended ||
        (program->fd >= 0 ? !program->revents : kill(server->program, 0) == 0 || errno != ESRCH))
        return;
    if (program->fd >= 0)
        close(program->fd);
    program->fd = -1;
    server->has_ended = true;
    server->last_needed_ms = now_ms();
}

static int open_pidfd(pid_t program)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, program, 0);
#else
    (void)program;
    return -1;
#endif
}

void describer_serve(int listener, const char key[DESCRIBER_KEY_SIZE], pid_t program)
{
    struct server server = {
        .key = key,
        .program = program,
        .polled = {{listener, POLLIN, 0}, {open_pidfd(program), POLLIN, 0}},
        .count = FIRST_CLIENT,
    };
    unsetenv("DEBUGINFOD_URLS"); // the program waits for each answer
    fcntl(listener, F_SETFL, fcntl(listener, F_GETFL) | O_NONBLOCK);

    while (!server.has_ended || now_ms() - server.last_needed_ms < LINGER_MS) {
        int timeout = server.polled[PROGRAM].fd >= 0 ? -1 : CHECK_INTERVAL_MS;
        if (poll(server.polled, server.count, timeout) < 0) {
            if (errno == EINTR)
                continue;
            break;
        }
        check_program(&server);
        for (size_t i = server.count; i-- > FIRST_CLIENT;) {
            if (server.polled[i].revents && !serve_client(&server, i))
                drop_client(&server, i);
        }
        if (server.polled[LISTENER].revents)
            accept_client(&server);
    }
    while (server.count > FIRST_CLIENT)
        drop_client(&server, server.count - 1);
    describer_free(&server.describer);
}
