#include "analyzer/read/sampled_images.h"

#include "analyzer/base/search.h"

#include "trace_sampling.h"

#include <string.h>

enum { FEMTOSECONDS_IN_NS = 1000000 };

struct image *image_find_sampled(const struct image *image, uint32_t number)
{
    size_t before =
        count_leading(image->sampled.items, image->sampled.count, item->number < number);

    return before < image->sampled.count && image->sampled.items[before].number == number
               ? &image->sampled.items[before]
               : NULL;
}

// Its moments are set once it has its threads.
static struct image new_image(const struct image *home, uint32_t number)
{
    struct image image = {.file = home->file,
                          .host = home->host,
                          .number = number,
                          .events = home->events,
                          .names = home->names,
                          .name_index = home->name_index,
                          .shares_names = true};
    struct trace_header *header = &image.file.header;

    header->flags |= TRACE_PROCESS_WITHOUT_HOOKS;
    header->timing = TRACE_TIMING_LIGHT;
    header->clock = TRACE_CLOCK_MONOTONIC;
    header->femtoseconds_per_tick = FEMTOSECONDS_IN_NS;
    header->start_ticks = UINT64_MAX;
    header->last_ticks = 0;
    return image;
}

static void add_own(struct image *home)
{
    struct image image = new_image(home, 0);

    image.damage = home->damage;
    array_each(argument, &home->arguments)
        array_append(&image.arguments, *argument);
    array_append(&home->sampled, image);
}

static void add_other(struct image *home, const struct image_process *process)
{
    const struct trace_sampled_process *fields = &process->fields;
    struct image image = new_image(home, fields->segment.thread);
    struct trace_header *header = &image.file.header;

    header->flags &=
        TRACE_PROCESS_SNAPSHOT | TRACE_PROCESS_SAMPLED_OUTSIDE | TRACE_PROCESS_WITHOUT_HOOKS;
    header->flags |= TRACE_PROCESS_WITHOUT_RUNTIME |
                     (fields->flags & TRACE_SAMPLED_FORKED ? TRACE_PROCESS_FORKED : 0);
    header->image_id = trace_hash_word(header->image_id, image.number);
    header->pid = fields->pid;
    header->parent_pid = fields->parent_pid;
    header->kernel_start_time = fields->kernel_start_time;
    header->start_ticks = fields->start_ticks;
    header->start_unix_ns = fields->start_unix_ns;
    header->dropped_calls = header->lost_children = header->losses = 0;
    image.file.header_is_bad = false;
    image.file.live = (home->file.has_sampler || header->flags & TRACE_PROCESS_SNAPSHOT) &&
                      !(fields->flags & TRACE_SAMPLED_ENDED);
    image.file.outcome = (struct trace_outcome){
        .ending = fields->flags & TRACE_SAMPLED_EXECUTED ? TRACE_ENDING_EXEC : 0};
    // A first trace also has the status of the last program that its process executed.
    if (fields->pid == home->file.header.pid && !(fields->flags & TRACE_SAMPLED_EXECUTED))
        image.file.outcome.ending = home->file.outcome.ending & ~(uint32_t)TRACE_ENDING_EXEC;
    image.stands_for = fields->count;
    image.is_superseded = fields->flags & TRACE_SAMPLED_SUPERSEDED;
    for (size_t at = 0; at < fields->arguments_size; at += strlen(process->arguments + at) + 1)
        array_append(&image.arguments, process->arguments + at);
    array_append(&home->sampled, image);
}

static struct image *owner_of(struct image *home, bool is_of_sampler, uint32_t number)
{
    return !is_of_sampler || (number == 0 && image_is_light(home))
               ? home
               : image_find_sampled(home, number);
}

static void move_modules(struct image *home)
{
    __typeof__(home->modules) all = {0};

    array_move(&all, &home->modules);
    map_free(&home->module_index);
    array_each(module, &all) {
        struct image *owner = owner_of(home, module->fields.id > TRACE_LAST_OWN_MODULE,
                                       module->fields.segment.thread);

        if (owner)
            *map_slot(&owner->module_index, module->fields.id, 0) =
                array_append(&owner->modules, *module);
    }
    array_free(&all);
}

static void move_threads(struct image *home)
{
    __typeof__(home->threads) all = {0};

    array_move(&all, &home->threads);
    array_each(thread, &all) {
        const struct trace_thread *fields = &thread->fields;
        struct image *owner =
            owner_of(home, fields->flags & TRACE_THREAD_OF_SAMPLER, fields->process);

        if (owner)
            array_append(&owner->threads, *thread);
        else
            image_thread_free(thread);
        home->damage.bad_threads += !owner && !trace_file_may_be_changing(&home->file);
    }
    array_free(&all);
}

// It was paused for as long as any of its threads was.
static void find_moments(struct image *image)
{
    struct trace_header *header = &image->file.header;
    uint64_t paused = 0;

    array_each(thread, &image->threads) {
        const struct trace_thread *fields = &thread->fields;

        if (fields->start_ticks < header->start_ticks)
            header->start_ticks = fields->start_ticks;
        if (fields->last_ticks > header->last_ticks)
            header->last_ticks = fields->last_ticks;
        if (fields->paused_ticks > paused)
            paused = fields->paused_ticks;
    }
    if (image->threads.count == 0)
        header->last_ticks = header->start_ticks;
    image->pause = paused << 1;
}

// With no runtime, it has no lock of its own to show that it runs.
static bool is_sampled_now(const struct image *home)
{
    bool is_open = home->threads.count == 0;

    array_each(thread, &home->threads)
        is_open |= thread_is_open(thread);
    return home->file.has_sampler && is_open &&
           home->file.header.flags & TRACE_PROCESS_WITHOUT_RUNTIME;
}

void image_split_sampled(struct image *image)
{
    if (!(image->file.header.flags & TRACE_PROCESS_SAMPLED_OUTSIDE))
        return;
    if (!image_is_light(image))
        add_own(image);
    array_each(process, &image->processes)
        add_other(image, process);
    move_modules(image);
    move_threads(image);
    array_each(sampled, &image->sampled)
        find_moments(sampled);
    image->file.live |= is_sampled_now(image);
}
