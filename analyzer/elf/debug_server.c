// libdebuginfod is loaded when it is first needed: it brings libcurl and some thirty other
// libraries, which would slow every start.
#include "analyzer/elf/debug_server.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/base/progress.h"

#define LIBRARY "libdebuginfod.so.1"

// The library's own limit is 90 s for each of three tries at each file, once it has connected.
enum { USUAL_PATIENCE_SECONDS = 10 };

typedef int find_function(void *client, const unsigned char *build_id, int size, char **path);
typedef int progress_function(void *client, long done, long total);

static struct {
    void *client;
    find_function *find[2]; // by enum served_file
    const char *(*get_url)(void *client);
    long patience; // in seconds; 0 for no limit
    long received;
    double last_heard;
    bool has_given_up;
    char problem[512];
} server;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool has_waited_enough(void)
{
    return server.patience > 0 && now() - server.last_heard >= (double)server.patience;
}

// Until a server answers there is no URL, and `done` only counts the calls.
static int on_progress(void *client, long done, long total)
{
    if (server.get_url(client) && done != server.received) {
        server.received = done;
        server.last_heard = now();
    }
    progress_report("Asking debuginfod", total > 0 ? (size_t)done : 0, total > 0 ? total : 0);
    return has_waited_enough();
}

static void start(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
    void (*set_progress)(void *client, progress_function *) =
        library ? dlsym(library, "debuginfod_set_progressfn") : NULL;
    if (library) {
        server.find[SERVED_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
        server.find[SERVED_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
        server.get_url = dlsym(library, "debuginfod_get_url");
    }
    if (!begin || !set_progress || !server.get_url || !(server.client = begin())) {
        snprintf(server.problem, sizeof server.problem,
                 "DEBUGINFOD_URLS is set, but " LIBRARY " cannot be loaded, so no server is asked "
                 "for debug files. On Debian, install libdebuginfod1.");
        server.has_given_up = true;
        return;
    }
    const char *timeout = getenv("DEBUGINFOD_TIMEOUT");
    server.patience = timeout && *timeout ? strtol(timeout, NULL, 10) : USUAL_PATIENCE_SECONDS;
    set_progress(server.client, on_progress);
}

// Any other failure is quick, and the library still has the files that it fetched earlier.
static void note_failure(int error)
{
    server.has_given_up = has_waited_enough() || error == ETIME || error == ETIMEDOUT;
    if (server.has_given_up)
        snprintf(server.problem, sizeof server.problem,
                 "No server of DEBUGINFOD_URLS answered for %ld s, so some names and lines may be "
                 "missing. To wait longer, set DEBUGINFOD_TIMEOUT to a number of seconds.",
                 server.patience);
    else if (error != ENOENT && !*server.problem)
        snprintf(server.problem, sizeof server.problem,
                 "The servers of DEBUGINFOD_URLS could not be asked (%s), so some names and lines "
                 "may be missing. Correct that variable, or unset it.",
                 strerror(error));
}

struct elf_file *debug_server_open(enum served_file kind, struct bytes build_id)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || urls[strspn(urls, " ")] == '\0' || build_id.size == 0)
        return NULL;
    if (!server.client && !server.has_given_up)
        start();
    if (server.has_given_up)
        return NULL;

    char *path = NULL;
    server.received = 0;
    server.last_heard = now();
    int descriptor = server.find[kind](server.client, build_id.data, (int)build_id.size, &path);
    if (descriptor < 0) {
        note_failure(-descriptor);
        return NULL;
    }
    struct elf_file *file = elf_file_open(path, NULL);
    close(descriptor);
    free(path);
    return file;
}

const char *debug_server_problem(void)
{
    return *server.problem ? server.problem : NULL;
}
