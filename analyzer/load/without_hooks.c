#include "analyzer/load/without_hooks.h"

#include "trace_sampling.h"

#include <string.h>

// From the making of a trace, to the notice that ends its process's sampling.
enum { LONGEST_NOTICE_NS = 10000000 };

enum { LEAST_MISSING_PERCENT = 10 };

bool inputs_have_hooks(const struct inputs *inputs)
{
    const uint32_t home = TRACE_PROCESS_FIRST | TRACE_PROCESS_SAMPLED_OUTSIDE;

    array_each(input, &inputs->files) {
        uint32_t flags = (*input)->file.header.flags;

        if (!(flags & TRACE_PROCESS_WITHOUT_HOOKS) && (flags & home) != home)
            return true;
    }
    return false;
}

bool image_has_hooks(const struct image *image)
{
    if (image->file.header.flags & TRACE_PROCESS_WITHOUT_HOOKS)
        return false;
    array_each(thread, &image->threads) {
        if (!(thread->fields.flags & TRACE_THREAD_OF_SAMPLER))
            return true;
    }
    return image->gauges.count != 0;
}

bool image_lacks_hooks(const struct image *image)
{
    return image->file.header.flags & TRACE_PROCESS_WITHOUT_HOOKS ||
           (image->threads.count != 0 && !image_has_hooks(image));
}

bool image_is_superseded(const struct image *image, const struct inputs *inputs)
{
    const struct trace_header *header = &image->file.header;

    array_each(input, &inputs->files) {
        const struct trace_header *own = &(*input)->file.header;

        if (own->pid == header->pid && !(own->flags & TRACE_PROCESS_SAMPLED_OUTSIDE) &&
            (header->kernel_start_time == 0 ||
             own->kernel_start_time == header->kernel_start_time) &&
            own->start_unix_ns >= header->start_unix_ns &&
            amount_sum(amount_of_unsigned(own->start_unix_ns), LONGEST_NOTICE_NS) <
                ticks_to_unix_ns(header, header->last_ticks))
            return true;
    }
    return image->is_superseded;
}

bool image_is_launcher(const struct image *image)
{
    int64_t cpu_ns = 0;

    array_each(thread, &image->threads)
        amount_add(&cpu_ns, amount_of_unsigned(thread->fields.cpu_ns));
    return image_lacks_hooks(image) && cpu_ns / (image->stands_for ?: 1) < TRACE_LAUNCHER_CPU_NS &&
           !(image->file.header.probes & (TRACE_PROBE_HEAP | TRACE_PROBE_LOCKS));
}

void warn_of_sampling(struct profile *profile, const struct image *image, const char *path,
                      bool has_hooks)
{
    const struct trace_file *file = &image->file;
    uint32_t state = file->outcome.sampling;
    int64_t refused = file->outcome.unsampled;

    if (has_hooks)
        return;
    if (state & TRACE_SAMPLING_CUT)
        warn_of_loss(profile, "%s could not grow (%s), so it lacks later call paths and processes.",
                     path, strerror((int)file->header.loss_errno));
    else if (state & TRACE_SAMPLING_BEGUN && !(state & TRACE_SAMPLING_WHOLE) &&
             !file->has_sampler && !(file->header.flags & TRACE_PROCESS_SNAPSHOT))
        warn_of_loss(profile,
                     "The samples in %s stop early: the sampler was killed, or the file was copied "
                     "or deleted while it was being written.",
                     path);
    if (refused > 0)
        warn_of_loss(profile,
                     "%s %s a program that is setuid or may not be read, and the kernel then stops "
                     "the sampling. That time is missing. Root can record it.",
                     readable_count(refused).text,
                     plural(refused, "process executed", "processes executed"));
}

void warn_of_small_processes(struct profile *profile, const struct inputs *inputs)
{
    int64_t missing_ns = 0, shown_ns = 0;

    if (!profile_lacks_hooks(profile) || inputs->span)
        return;

    const struct process *first = profile->processes.items;

    array_each(input, &inputs->files) {
        if ((*input)->file.header.pid == first->pid)
            amount_add(&missing_ns, amount_of_unsigned((*input)->file.outcome.children_cpu_ns));
    }
    array_each(thread, &profile->threads) {
        amount_add(&shown_ns, thread->cpu_ns);
        if (profile->processes.items[thread->process].pid != first->pid)
            missing_ns = amount_difference(missing_ns, thread->cpu_ns);
    }

    int64_t whole_ns = amount_sum(shown_ns, missing_ns);

    if (missing_ns >= TRACE_LAUNCHER_CPU_NS &&
        missing_ns >= whole_ns / 100 * LEAST_MISSING_PERCENT && first->paused_ns == 0)
        profile_warn(profile,
                     "%s of the CPU time (%s) is in no function here: it ran in processes that the "
                     "timer cannot sample, as they are static or end within 10 ms. cprof run with "
                     "perf events sees it.",
                     readable_share(missing_ns, whole_ns).text, readable_duration(missing_ns).text);
}
