#include "analyzer/cli/origin.h"

#include "analyzer/read/input_search.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// What a pipe held is kept, so the search can be repeated.
static bool gives_pack(const char *const *traces, size_t count)
{
    struct inputs inputs;
    struct error error = {0};
    bool found = !inputs_find(&inputs, traces, count, &error) || inputs.packs.count > 0;

    inputs_free(&inputs);
    error_free(&error);
    return found;
}

static int64_t unix_ns_of(struct timespec time)
{
    return amount_sum(amount_round((double)time.tv_sec * 1e9), time.tv_nsec);
}

// No copy or archive can set the time at which a file's inode last changed. So a binary that came
// with a trace is younger than the run, wherever it is put.
static bool was_here_at(const char *path, int64_t unix_ns)
{
    struct stat status;

    return stat(path, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
           unix_ns_of(status.st_ctim) <= unix_ns;
}

static bool binaries_were_here_at(const struct profile *profile, int64_t unix_ns)
{
    bool *names_files = memory_allocate(profile->modules.count, sizeof *names_files);
    bool were_here = true;

    array_each(function, &profile->functions) {
        if (function->source.file && function->module != NONE)
            names_files[function->module] = true;
    }
    array_each(site, &profile->sites) {
        if (site->source.file && site->module != NONE)
            names_files[site->module] = true;
    }
    for (size_t index = 0; index < profile->modules.count && were_here; index++)
        were_here = !names_files[index] || was_here_at(profile->modules.items[index].path, unix_ns);
    free(names_files);
    return were_here;
}

bool has_own_source_paths(const struct profile *profile, const char *const *traces, size_t count,
                          const struct options *options, bool is_strict)
{
    int64_t latest_start = 0;
    struct timespec now;

    array_each(process, &profile->processes)
        latest_start = amount_max(latest_start, process->start_unix_ns);
    clock_gettime(CLOCK_REALTIME, &now);
    return options->symbol_directories.count == 0 &&
           (!is_strict || latest_start <= unix_ns_of(now)) &&
           binaries_were_here_at(profile, latest_start) && !gives_pack(traces, count);
}

mode_t mode_of_inputs(const char *const *traces, size_t count)
{
    mode_t mode = ACCESSPERMS;

    for (size_t index = 0; index < count; index++) {
        struct stat status;

        mode &= stat(traces[index], &status) == 0 && S_ISREG(status.st_mode) ? status.st_mode : 0;
    }
    return mode | S_IRWXU;
}
