#include "analyzer/ranks/jobs.h"

static uint32_t add_job(struct jobs *jobs)
{
    return array_append(&jobs->list, (struct job){.first_process = jobs->by_process.count});
}

static uint32_t add_rank(struct jobs *jobs, const struct process *process)
{
    uint32_t launch = map_number(&jobs->launches, process->job_id, process->job_size);
    uint32_t *start = map_slot(&jobs->starts, launch, process->rank);

    *start = *start == NONE ? 0 : *start + 1;

    uint32_t *job = map_slot(&jobs->by_start, launch, *start);

    if (*job == NONE)
        *job = add_job(jobs);
    jobs->list.items[*job].ranks++;
    return *job;
}

void jobs_update(struct jobs *jobs, const struct profile *profile)
{
    while (jobs->by_process.count < profile->processes.count) {
        const struct process *process = &profile->processes.items[jobs->by_process.count];
        uint32_t *job = map_slot(&jobs->by_run, process->run_id, process->rank);

        if (*job == NONE)
            *job = process->rank < 0 ? add_job(jobs) : add_rank(jobs, process);
        array_append(&jobs->by_process, *job);
    }
}

void jobs_free(struct jobs *jobs)
{
    array_free(&jobs->list);
    array_free(&jobs->by_process);
    map_free(&jobs->by_run);
    map_free(&jobs->launches);
    map_free(&jobs->starts);
    map_free(&jobs->by_start);
}

void warn_of_jobs(struct profile *profile)
{
    struct jobs jobs = {0};

    jobs_update(&jobs, profile);
    array_each(job, &jobs.list) {
        const struct process *first = &profile->processes.items[job->first_process];

        if (job->ranks > 0 && job->ranks < first->job_size)
            profile_warn(profile, "%s is of a job of %s ranks, and this report has %s of them. %s",
                         first->trace, readable_count(first->job_size).text,
                         readable_count(job->ranks).text,
                         jobs.list.count > 1 ? "If they are left from an earlier job, remove them."
                                             : "Name the directory that holds them all.");
    }
    jobs_free(&jobs);
}
