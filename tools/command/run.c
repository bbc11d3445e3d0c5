// cprof run. Unless the output is to be sent on, or a sampler to be waited for, this process
// becomes the program.
#include "runtime/run/job.h"
#include "runtime/run/trace_create.h"
#include "tools/cache/cache.h"
#include "tools/command/compressor.h"
#include "tools/command/describer.h"
#include "tools/command/program.h"
#include "tools/command/run_options.h"
#include "tools/command/sink.h"
#include "tools/command/spool.h"
#include "tools/command/supervisor.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifndef CPROF_LIBDIR_FROM_BINDIR
#define CPROF_LIBDIR_FROM_BINDIR "../lib"
#endif

#define RUNTIME "libcprof.so.1"

static void prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    char *value = memory_format("%s%s%s", item, rest && *rest ? ":" : "", rest ? rest : "");

    setenv(variable, value, true);
    free(value);
}

// Where it is installed, or else in the build's own directory. The caller frees the result.
static char *find_library_directory(void)
{
    static const char *const places[] = {CPROF_LIBDIR_FROM_BINDIR, "../lib"};
    char *own = own_directory(), *found = NULL;

    for (size_t index = 0; index < COUNT_OF(places) && !found; index++) {
        char *directory = memory_format("%s/%s", own, places[index]);
        char *library = memory_format("%s/" RUNTIME, directory);

        found = access(library, R_OK) == 0 ? realpath(directory, NULL) : NULL;
        free(library);
        free(directory);
    }
    if (!found)
        complain(STATUS_RUN_FAILED, RUNTIME " is not in %s/%s. Install cprof again.", own,
                 places[0]);
    free(own);
    return found;
}

// LD_PRELOAD splits at a space, and LD_LIBRARY_PATH does not.
static bool preload(const char *directory, const char *name)
{
    char *path = memory_format("%s/%s", directory, name);
    bool exists = access(path, R_OK) == 0;

    if (!exists)
        complain(STATUS_RUN_FAILED, "%s is missing. Install cprof again.", path);
    prepend("LD_PRELOAD", strchr(path, ' ') ? name : path);
    free(path);
    return exists;
}

// The runtime goes into a shell or a launcher too, so that all that it starts is one run.
static bool preload_libraries(const struct options *options)
{
    char *directory = find_library_directory();

    if (!directory)
        return false;
    if (strchr(directory, ' '))
        prepend("LD_LIBRARY_PATH", directory);
    // Or a program built with gcc's AddressSanitizer would refuse to start.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");

    bool success = (!strchr(directory, ':') ||
                    !complain(STATUS_RUN_FAILED,
                              "nothing can be preloaded from %s, which has a colon in it. Install "
                              "cprof elsewhere.",
                              directory)) &&
                   preload(directory, RUNTIME) &&
                   (!options->locks || preload(directory, "libcprof_locks.so.1")) &&
                   (!options->heap || preload(directory, "libcprof_heap.so.1"));

    free(directory);
    return success;
}

// The program records to files as usual, so that no ending of it loses anything.
static int run_and_send(char **program, const char *output, const char *compressor,
                        enum program_kind kind)
{
    struct sink sink;
    struct supervisor supervisor;
    char *spool = spool_create();

    if (!spool)
        return STATUS_RUN_FAILED;
    supervisor_prepare(&supervisor);
    if (!sink_open(&sink, output, compressor)) {
        spool_remove(spool);
        return STATUS_RUN_FAILED;
    }

    const char *paused = getenv("CPROF_PAUSED");

    if (paused && strcmp(paused, "1") == 0)
        complain(STATUS_SUCCESS, "to start recording: cprof ctl %s/trace.bin resume", spool);

    supervisor_start(&supervisor, program, sampling_choose(program[0], kind));

    int status = supervisor_wait(&supervisor);

    spool_note_end(spool, supervisor.child, status);
    if (spool_is_written(spool))
        complain(STATUS_SUCCESS, "waiting for the processes that %s left running.", program[0]);
    while (spool_is_written(spool) && supervisor_pause(&supervisor))
        continue;
    light_settle(&supervisor.sampler, status);
    supervisor_release(&supervisor);

    if (spool_deliver(spool, &sink)) {
        spool_remove(spool);
        return supervisor_end_like(status);
    }
    complain(STATUS_RUN_FAILED, "the traces are kept in %s.", spool);
    free(spool);
    return status != 0 ? supervisor_end_like(status) : STATUS_RUN_FAILED;
}

// A job of an interactive shell's. Only the leader of its process group can do as it likes with the
// terminal: `timeout` makes a group of its own, say, which is then no change.
static bool leads_job_on_terminal(void)
{
    return getpgrp() == getpid() && foreground_group() >= 0;
}

// The program would find the sampler or the describer among its children.
static bool adopts_orphans(void)
{
    int is_reaper = 0;

    prctl(PR_GET_CHILD_SUBREAPER, &is_reaper);
    return is_reaper || getpid() == 1;
}

static bool is_watching(void)
{
    const char *patterns = getenv("CPROF_WATCH");

    return patterns && *patterns;
}

// As the program's parent, this can wait for the sampler to finish before a script goes on.
static int run_and_sample(char **program, struct sampling sampling)
{
    struct supervisor supervisor;

    if ((sampling.keeps_pid || leads_job_on_terminal()) && !adopts_orphans()) {
        light_start_detached(sampling.makes_trace ? program : NULL);
        return execute(program);
    }
    supervisor_prepare(&supervisor);
    supervisor_start(&supervisor, program, sampling);
    // When the program closes a pipe, its other end must see that.
    close_all_but(supervisor.sampler.pid != 0 ? supervisor.sampler.socket : -1);
    return supervisor_end_like(supervisor_wait(&supervisor));
}

static const char *variable(const char *name)
{
    return getenv(name);
}

// Without a compressor, the runtime chooses the name.
static const char *usual_output(const char *compressor)
{
    static struct text name;
    struct array_task task = job_read_array_task(variable);

    text_set(&name, "trace");
    if (task.number != 0) {
        text_add(&name, ".");
        job_add_task_name(&name, task);
    }
    text_add(&name, ".bin");
    text_add(&name, compressor ? compressor_extension(compressor) : "");
    return name.data;
}

int command_run(char **arguments)
{
    struct options options;

    if (!run_options_parse(&options, arguments))
        return STATUS_USAGE;
    if (options.wants_help)
        return run_options_write_help();

    const char *output = getenv("CPROF_OUTPUT");

    if (!output || !*output)
        output = usual_output(options.compressor);

    const char *compressor = options.compressor ? options.compressor : compressor_for(output);

    if (compressor && strchr(output, '%'))
        return complain(STATUS_USAGE, "a compressed trace is one file, so its name takes no %%.");
    if (!sink_is_stream(output) && program_uses(options.program, output) &&
        !trace_file_read_header(output, &(struct trace_header){0}))
        return complain(STATUS_RUN_FAILED,
                        "cannot write %s: the command to run needs that file. Choose another name "
                        "with -o.",
                        output);
    if (is_watching())
        describer_start();
    if (!preload_libraries(&options))
        return STATUS_RUN_FAILED;
    cache_prepare();

    enum program_kind kind = program_kind_of(options.program[0]);

    // It may yet be a launcher, whose children can be served.
    if ((options.heap || options.locks) && kind & PROGRAM_IS_STATIC)
        complain(STATUS_SUCCESS,
                 "%s is linked statically, so --heap and --locks cannot reach it. Link it "
                 "dynamically.",
                 options.program[0]);
    if (compressor || sink_is_stream(output))
        return run_and_send(options.program, output, compressor, kind);

    struct sampling sampling = sampling_choose(options.program[0], kind);

    return sampling.is_outside || (is_watching() && adopts_orphans())
               ? run_and_sample(options.program, sampling)
               : execute(options.program);
}
