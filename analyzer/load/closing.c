#include "analyzer/load/closing.h"

#include "analyzer/load/repair.h"
#include "trace_control.h"

#include <string.h>
#include <sys/utsname.h>

bool image_is_running(const struct image *image)
{
    return image->file.live && !trace_has_ended(&image->file.header, &image->file.outcome);
}

static bool image_is_local(const struct image *image)
{
    struct utsname system;

    return uname(&system) == 0 && strcmp(system.nodename, image->host) == 0;
}

// The trace's own clock may not be one that can be read here, but the time of day is.
static uint64_t present_ticks(const struct trace_file *file)
{
    return file->header.start_ticks +
           ns_to_ticks(&file->header,
                       amount_between(file->header.start_unix_ns, file->opened_unix_ns));
}

uint64_t image_end_ticks(const struct image *image)
{
    uint64_t last = image->file.header.last_ticks;

    array_each(thread, &image->threads) {
        if (thread->fields.last_ticks > last)
            last = thread->fields.last_ticks;
    }
    if (image_is_running(image) && !(image->file.header.flags & TRACE_PROCESS_SNAPSHOT) &&
        image_is_local(image) && present_ticks(&image->file) > last)
        last = present_ticks(&image->file);
    return last;
}

// How long the thread has been paused since its last hook, by itself or with its process.
static int64_t paused_tail(const struct image *image, const struct trace_thread *fields,
                           uint64_t end_ticks)
{
    uint64_t in_all = trace_paused_ticks(image->pause, end_ticks);
    int64_t tail = amount_between(fields->last_ticks, end_ticks);

    if (fields->flags & TRACE_THREAD_PAUSED)
        return tail;
    return amount_min(amount_between(fields->process_paused, in_all), tail);
}

// How much of the time since the thread's last hook it spent on a processor: what its CPU clock was
// last seen to hold, beyond all the running before that hook.
static int64_t running_tail(const struct trace_header *header, const struct trace_thread *fields,
                            int64_t tail)
{
    int64_t before =
        amount_difference(amount_between(fields->start_ticks, fields->last_ticks), fields->off_cpu);
    int64_t in_all = ns_to_ticks(header, amount_of_unsigned(fields->cpu_ns));

    return amount_clamp(amount_difference(in_all, before), 0, tail);
}

// As in the runtime, a thread that waited across a pause's edge did so in the recorded part first.
static void split_tail(const struct trace_header *header, struct image_thread *thread, int64_t tail,
                       int64_t paused)
{
    struct trace_thread *fields = &thread->fields;
    int64_t waiting = tail - running_tail(header, fields, tail);
    int64_t recorded = amount_min(waiting, tail - paused);

    thread_add_waiting(thread, fields->current, recorded);
    fields->paused_cpu_ns = amount_sum(amount_of_unsigned(fields->paused_cpu_ns),
                                       ticks_to_ns(header, paused - (waiting - recorded)));
}

void image_close_threads(struct image *image)
{
    uint64_t end_ticks = image_end_ticks(image);

    array_each(thread, &image->threads) {
        struct trace_thread *fields = &thread->fields;

        // A sampler keeps its threads up to date, for as long as it knows anything of them.
        if (image->is_closed || !thread_is_open(thread) || fields->flags & TRACE_THREAD_OF_SAMPLER)
            continue;

        int64_t paused = paused_tail(image, fields, end_ticks);

        if (!image_is_light(image) &&
            (fields->cpu_at_start != 0 || image->file.header.probes & TRACE_PROBE_CPU))
            split_tail(&image->file.header, thread, amount_between(fields->last_ticks, end_ticks),
                       paused);
        if (image->file.header.timing == TRACE_TIMING_CYCLES) {
            repair_open_calls(&image->file.header, thread, end_ticks, paused);
            fields->paused = amount_sum(amount_of_unsigned(fields->paused), paused);
        }
        if (image_is_light(image))
            fields->paused_ticks = amount_sum(amount_of_unsigned(fields->paused_ticks), paused);
        fields->last_ticks = end_ticks;
    }
    image->is_closed = true;
}
