#include "analyzer/load/without_hooks.h"

#include "trace_sampling.h"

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

        if (own->flags & TRACE_PROCESS_BUFFERED && own->pid == header->pid &&
            own->kernel_start_time == header->kernel_start_time &&
            amount_of_unsigned(own->start_unix_ns) <= ticks_to_unix_ns(header, header->last_ticks))
            return true;
    }
    return image->is_superseded;
}

bool image_is_launcher(const struct image *image)
{
    int64_t cpu_ns = 0;

    array_each(thread, &image->threads)
        amount_add(&cpu_ns, amount_of_unsigned(thread->fields.cpu_ns));
    return image_lacks_hooks(image) && cpu_ns < TRACE_LAUNCHER_CPU_NS &&
           !(image->file.header.probes & (TRACE_PROBE_HEAP | TRACE_PROBE_LOCKS));
}

void warn_of_sampling(struct profile *profile, const struct image *image, const char *path)
{
    const struct trace_file *file = &image->file;

    if (file->outcome.sampling & TRACE_SAMPLING_BEGUN &&
        !(file->outcome.sampling & TRACE_SAMPLING_WHOLE) && !file->has_sampler &&
        !(file->header.flags & TRACE_PROCESS_SNAPSHOT) && !image_has_hooks(image))
        warn_of_loss(profile,
                     "The samples in %s stop early: the sampler was killed, or the file was copied "
                     "while it was being written.",
                     path);
}
