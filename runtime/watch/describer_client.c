#include "runtime/watch/describer_client.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/os/system.h"
#include "runtime/settings/settings.h"

// The first answer about a large binary must wait for its DWARF to be decompressed.
enum { PATIENCE_SECONDS = 30, FURTHEST_STACK_PLACE = 1 << 24 };

static bool is_silent;

// A forked child may find a connection of its parent's here, which is not its own to use.
static struct connection {
    long pid; // 0 for none
    int socket;
} connection;

static const char *key(void)
{
    const struct text *address = &settings.describer;

    return address->size > DESCRIBER_KEY_SIZE + 1
               ? address->data + address->size - DESCRIBER_KEY_SIZE
               : NULL;
}

static bool connect_to_describer(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = key() != NULL ? (size_t)(key() - 1 - settings.describer.data) : SIZE_MAX;
    long pid = SYSTEM(getpid, 0);

    if (connection.pid == pid)
        return true;
    if (size >= sizeof address.sun_path)
        return false;
    int socket = (int)SYSTEM(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (socket < 0)
        return false;
    connection = (struct connection){pid, socket};
    memcpy(address.sun_path + 1, settings.describer.data, size);
    return SYSTEM(connect, socket, &address, offsetof(struct sockaddr_un, sun_path) + 1 + size) ==
           0;
}

void describer_hang_up(void)
{
    if (connection.pid != 0 && connection.pid == SYSTEM(getpid, 0))
        SYSTEM(close, connection.socket);
    connection.pid = 0;
}

static bool send_request(const struct module *module, uint64_t function)
{
    struct describer_request request = {.function = function};
    const char *path = module_path(module);
    struct iovec parts[] = {{&request, sizeof request}, {(char *)path, strlen(path) + 1}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

    memcpy(request.key, key(), sizeof request.key);
    if (module->segment->build_id_size <= sizeof request.build_id) {
        request.build_id_size = module->segment->build_id_size;
        memcpy(request.build_id, module->segment + 1, request.build_id_size);
    }
    return SYSTEM(sendmsg, connection.socket, &message, MSG_NOSIGNAL) > 0;
}

static long receive(void *answer)
{
    struct pollfd waiting = {connection.socket, POLLIN, 0};

    if (SYSTEM(ppoll, &waiting, 1, &(struct timespec){.tv_sec = PATIENCE_SECONDS}) <= 0)
        return 0;
    return SYSTEM(recvfrom, connection.socket, answer, TRACE_LARGEST_SIGNATURE);
}

static bool places_are_sound(const struct trace_place places[2])
{
    for (const struct trace_place *place = places; place < places + 2; place++) {
        if (place->number >= (place->kind == TRACE_PLACE_VECTOR ? 8 : 16) ||
            (place->kind == TRACE_PLACE_STACK &&
             (place->offset > FURTHEST_STACK_PLACE || place->offset < -FURTHEST_STACK_PLACE)))
            return false;
    }
    return true;
}

// The hooks then follow it with no checks of their own.
static bool is_sound(const struct trace_signature *signature, size_t size)
{
    bool is_so = trace_signature_fits(signature, size) && signature->size == size;

    for (unsigned index = 0; is_so && index < trace_parameter_count(signature); index++) {
        const struct trace_parameter *parameter = &trace_parameters(signature)[index];

        is_so = places_are_sound(parameter->places) &&
                (parameter->type == TRACE_TYPE_OTHER || parameter->type >= TRACE_TYPE_C_STRING ||
                 (parameter->size != 0 && parameter->size <= 2 * sizeof(uint64_t)));
    }
    for (unsigned index = 0; is_so && index < signature->exit_count; index++)
        is_so = places_are_sound(trace_exits(signature)[index].places);
    return is_so;
}

bool describer_ask(const struct module *module, uint64_t function, struct arena *arena,
                   const struct trace_signature **signature)
{
    struct arena scratch = {0};
    void *answer = is_silent ? NULL : arena_allocate(&scratch, TRACE_LARGEST_SIGNATURE);
    long size = answer != NULL && connect_to_describer() && send_request(module, function)
                    ? receive(answer)
                    : 0;
    void *copy = size > 0 && is_sound(answer, size) ? arena_allocate(arena, size) : NULL;

    if (copy != NULL)
        *signature = memcpy(copy, answer, size);
    is_silent = size <= 0;
    if (answer != NULL)
        arena_release(&scratch);
    return !is_silent;
}
