#include "runtime/run/job.h"

// The variables that name the array, and the task's index in it.
static const struct scheduler {
    const char *array, *index;
    uint64_t least_index;
} schedulers[] = {
    {"SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", 0},
    {"PBS_ARRAY_ID", "PBS_ARRAY_INDEX", 0},
    {"PBS_JOBID", "PBS_ARRAY_INDEX", 0},
    {"PBS_JOBID", "PBS_ARRAYID", 0},  // Torque
    {"LSB_JOBID", "LSB_JOBINDEX", 1}, // it is 0 outside an array
    {"JOB_ID", "SGE_TASK_ID", 1},     // it is "undefined" there
};

// PBS adds to the number: "12[].server".
static bool starts_with_number(const char *text, uint64_t *number)
{
    return text != NULL && string_parse_number(text, 10, number) != NULL;
}

struct array_task job_read_array_task(const char *(*variable)(const char *name))
{
    struct array_task task = {0};

    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers && task.array == 0; i++) {
        const struct scheduler *scheduler = &schedulers[i];
        uint64_t index, array;

        if (starts_with_number(variable(scheduler->index), &index) &&
            index >= scheduler->least_index && index < UINT32_MAX)
            task = (struct array_task){
                starts_with_number(variable(scheduler->array), &array) ? array : 0,
                (uint32_t)index + 1};
    }
    return task;
}

void job_add_task_name(struct text *text, struct array_task task)
{
    text_add_decimal(text, task.array);
    text_add(text, "_");
    text_add_decimal(text, task.number > 0 ? task.number - 1 : 0);
}
