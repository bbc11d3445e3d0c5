#include "runtime/settings/launchers.h"

#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/settings/variables.h"
#include "trace_format.h"
#include "typed.h"

#define SLURM_INTERACTIVE_STEP 0xfffffffa

struct launcher {
    const char *rank, *size;
    const char *ids[3]; // that together name the job; ends with NULL
    bool needs_size;    // rank 0 is also given to what is no rank: a batch script
};

// An MPI launcher that runs under Slurm passes Slurm's variables on, so its own come first.
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}, false},
    {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID"}, false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, true},
    {"PMIX_RANK", NULL, {"PMIX_NAMESPACE"}, false},
};

static uint64_t read_id(const struct launcher *launcher)
{
    uint64_t id = 0;

    for (const char *const *name = launcher->ids; *name != NULL; name++) {
        const char *text = variable_text(*name);

        if (text == NULL)
            continue;
        id = trace_hash_word(id, TRACE_HASH_SEED);
        for (; *text != '\0'; text++)
            id = trace_hash_word(id, (unsigned char)*text);
    }
    return id;
}

// The shell of `srun --pty` or `salloc` has the variables of a task, and passes them to whatever is
// typed there. A step that is started from it keeps SLURM_PTY_PORT, but its tasks are the programs.
static bool is_in_slurm_shell(void)
{
    uint64_t number;

    if (variable_is_number("SLURM_STEP_ID", &number) && number == SLURM_INTERACTIVE_STEP)
        return true;
    return variable_text("SLURM_PTY_PORT") != NULL &&
           !(variable_is_number("SLURM_TASK_PID", &number) && (long)number == SYSTEM(getpid, 0));
}

static struct job read_rank(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const struct launcher *launcher = &launchers[i];
        uint64_t rank, size;

        if (!variable_is_number(launcher->rank, &rank) || rank >= INT32_MAX)
            continue;
        if (launcher->size == NULL || !variable_is_number(launcher->size, &size) || size <= rank ||
            size > INT32_MAX)
            size = 0;
        if (size == 1 || (rank == 0 && launcher->needs_size && is_in_slurm_shell()))
            break;
        if (rank > 0 || size > 0 || !launcher->needs_size)
            return (struct job){.rank = (int)rank, .size = (uint32_t)size, .id = read_id(launcher)};
    }
    return (struct job){.rank = -1};
}

struct job launchers_read_job(void)
{
    struct job job = read_rank();

    job.task = job_read_array_task(variable_text);
    return job;
}

const char *launchers_usual_output(const struct job *job)
{
    if (job->task.number != 0)
        return job->rank >= 0 ? "trace.%a.%r.bin" : "trace.%a.bin";
    return job->rank >= 0 ? "trace.%r.bin" : "trace.bin";
}

// An interpreter's command names its script after any options: "sh -x ./configure --prefix=/usr".
static bool is_run_by_configure(void)
{
    static char command[1024];
    size_t size = identity_command((uint32_t)SYSTEM(getppid, 0), command, sizeof command);
    const char *word = command, *end = command + size;

    do
        word += strlen(word) + 1;
    while (word < end && *word == '-');
    return word < end && typed_equals(string_file_name(word), "configure");
}

bool launchers_is_build_test(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN) ?: "", *name = string_file_name(path);

    // Autoconf's own test may be further down, as when it starts a copy of itself.
    return string_after(name, "cmTC_") != NULL ||
           bytes_contain(path, strlen(path), "/meson-private/") ||
           (string_equals(name, "conftest") &&
            SYSTEM(faccessat, AT_FDCWD, "confdefs.h", F_OK) == 0) ||
           is_run_by_configure();
}
