#include "analyzer/load/light_threads.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/search.h"
#include "analyzer/load/closing.h"

#include <string.h>

// Each writer notes a thread's times at moments of its own. The kernel takes far longer than this
// to give a tid out again.
enum { LONGEST_GAP_NS = 100000000 };

// By thread.
struct link {
    uint32_t leader; // an earlier thread of its group, or itself
    uint32_t members;
    bool is_absorbed; // a sampler's, whose figures are now in a thread of the program
};

struct joining {
    struct image *image;
    struct image_thread *threads;
    struct link *links;
    ARRAY(uint32_t) sampled; // the sampler's threads, by tid and start
};

static bool is_of_sampler(const struct image_thread *thread)
{
    return thread->fields.flags & TRACE_THREAD_OF_SAMPLER;
}

static uint32_t leader_of(struct link *links, uint32_t index)
{
    while (links[index].leader != index)
        index = links[index].leader = links[links[index].leader].leader;
    return index;
}

static void unite(struct link *links, uint32_t one, uint32_t other)
{
    one = leader_of(links, one);
    other = leader_of(links, other);
    links[one > other ? one : other].leader = one > other ? other : one;
}

static int compare_lives(const struct trace_thread *left, const struct trace_thread *right)
{
    return COMPARE(left->tid, right->tid) ?: COMPARE(left->start_ticks, right->start_ticks);
}

static int compare_threads(const void *left, const void *right, void *context)
{
    const struct image_thread *threads = context;

    return compare_lives(&threads[*(const uint32_t *)left].fields,
                         &threads[*(const uint32_t *)right].fields);
}

// The sampler's thread for one of the program's, or MAP_ABSENT.
static uint32_t find_sampled(const struct joining *work, const struct trace_thread *own)
{
    size_t earlier = count_leading(work->sampled.items, work->sampled.count,
                                   compare_lives(&work->threads[*item].fields, own) <= 0);
    int64_t least_gap = LONGEST_GAP_NS;
    uint32_t found = MAP_ABSENT;

    for (size_t at = earlier - (earlier > 0); at <= earlier && at < work->sampled.count; at++) {
        const struct trace_thread *other = &work->threads[work->sampled.items[at]].fields;
        int64_t gap = amount_max(amount_between(other->last_ticks, own->start_ticks),
                                 amount_between(own->last_ticks, other->start_ticks));

        if (other->tid == own->tid && gap < least_gap) {
            least_gap = gap;
            found = work->sampled.items[at];
        }
    }
    return found;
}

static void add_unsigned(uint64_t *total, uint64_t more)
{
    *total = amount_sum(amount_of_unsigned(*total), amount_of_unsigned(more));
}

static void absorb(struct trace_thread *own, const struct trace_thread *sampler)
{
    bool has_timer = own->flags & TRACE_THREAD_TIMER_SAMPLED;

    if (*sampler->name && (!*own->name || !(own->flags & TRACE_THREAD_ENDED)))
        memcpy(own->name, sampler->name, sizeof own->name);
    own->flags &= ~(uint32_t)TRACE_THREAD_KERNEL_UNSAMPLED;
    own->flags |= sampler->flags &
                  (TRACE_THREAD_PERF_SAMPLED | (has_timer ? 0 : TRACE_THREAD_KERNEL_UNSAMPLED));
    // A sampler that was killed, or lost records, knows less than the thread itself.
    if (sampler->cpu_ns >= own->cpu_ns || sampler->last_ticks > own->last_ticks)
        own->last_ticks = sampler->last_ticks;
    own->start_ticks = sampler->start_ticks;
    own->cpu_ns = sampler->cpu_ns > own->cpu_ns ? sampler->cpu_ns : own->cpu_ns;
    own->preempted = sampler->preempted;
    if (sampler->paused_cpu_ns > own->paused_cpu_ns)
        own->paused_cpu_ns = sampler->paused_cpu_ns;
    add_unsigned(&own->samples, sampler->samples);
    add_unsigned(&own->sampled_overhead, sampler->sampled_overhead);
    add_unsigned(&own->paused, sampler->paused);
    amount_add(&own->outside.self, sampler->outside.self);
    amount_add(&own->dropped.self, sampler->dropped.self);
}

static void match_threads(struct joining *work)
{
    size_t count = work->image->threads.count;

    for (uint32_t index = 0; index < count; index++) {
        if (is_of_sampler(&work->threads[index]))
            array_append(&work->sampled, index);
    }
    array_sort_with(&work->sampled, compare_threads, work->threads);
    for (uint32_t index = 0; index < count; index++) {
        struct trace_thread *own = &work->threads[index].fields;
        uint32_t other =
            is_of_sampler(&work->threads[index]) ? MAP_ABSENT : find_sampled(work, own);

        if (other == MAP_ABSENT)
            continue;
        if (work->links[other].is_absorbed) { // it made calls after its end, and began again
            own->cpu_ns = 0;
            own->last_ticks = own->start_ticks;
        } else {
            absorb(own, &work->threads[other].fields);
        }
        work->links[other].is_absorbed = true;
        unite(work->links, index, other);
    }
}

static void move_records(struct image_thread *to, struct image_thread *from)
{
    uint32_t shift = to->records.count;

    for (size_t index = 0; index < from->records.count; index++) {
        struct trace_record record = from->records.items[index];

        record.parent += id_is_record(record.parent) ? shift : 0;
        record.context += shift;
        thread_add_waiting(to, array_append(&to->records, record) + 1, thread_waiting(from, index));
    }
    array_each(row, &from->rows) {
        row->fields.record += id_is_record(row->fields.record) ? shift : 0;
        array_append(&to->rows, *row);
    }
    image_thread_free(from);
}

// Leaves in `unseen_ns` and `stackless_ns` all that the thread's records may account for.
static void add_life(const struct trace_header *header, struct image_thread *holder,
                     struct trace_thread *fields)
{
    if (fields->paused > fields->paused_cpu_ns)
        fields->paused_cpu_ns = fields->paused;

    int64_t cpu_ns = amount_of_unsigned(fields->cpu_ns);
    int64_t paused_cpu_ns = amount_min(amount_of_unsigned(fields->paused_cpu_ns), cpu_ns);
    int64_t elsewhere_ns = amount_sum(amount_of_unsigned(fields->sampled_overhead),
                                      amount_sum(fields->outside.self, fields->dropped.self));
    int64_t pauses_ns = ticks_to_ns(header, amount_of_unsigned(fields->paused_ticks));
    int64_t off_cpu_ns =
        ticks_to_ns(header, amount_between(fields->start_ticks, fields->last_ticks)) - cpu_ns;

    amount_add(&holder->unseen_ns, amount_difference(cpu_ns - paused_cpu_ns, elsewhere_ns));
    if (fields != &holder->fields) {
        amount_add(&holder->fields.outside.self, fields->outside.self);
        fields->outside.self = 0;
    }
    amount_add(
        &holder->stackless_ns,
        amount_max(amount_difference(off_cpu_ns, amount_max(pauses_ns - paused_cpu_ns, 0)), 0));
}

static void subtract_records(struct image_thread *thread)
{
    for (size_t index = 0; index < thread->records.count; index++) {
        const struct trace_record *record = &thread->records.items[index];

        if (!(record->flags & TRACE_RECORD_SAMPLE))
            continue;
        thread->unseen_ns =
            amount_difference(thread->unseen_ns, amount_max(record->counters.self, 0));
        thread->stackless_ns =
            amount_difference(thread->stackless_ns, amount_max(thread_waiting(thread, index), 0));
    }
    // Samples beyond the CPU time show that the thread ran on after its clock was last read.
    amount_add(&thread->stackless_ns, amount_min(thread->unseen_ns, 0));
    thread->unseen_ns = amount_max(thread->unseen_ns, 0);
    thread->stackless_ns = amount_max(thread->stackless_ns, 0);
}

static void gather_groups(struct joining *work)
{
    struct image *image = work->image;
    size_t kept = 0;

    for (uint32_t index = 0; index < image->threads.count; index++) {
        uint32_t leader = leader_of(work->links, index);

        if (leader != index)
            move_records(&work->threads[leader], &work->threads[index]);
        if (work->links[index].is_absorbed)
            continue;
        work->links[leader].members++;
        add_life(&image->file.header, &work->threads[leader], &work->threads[index].fields);
    }
    for (uint32_t index = 0; index < image->threads.count; index++) {
        uint32_t leader = leader_of(work->links, index);

        work->threads[index].group = work->links[leader].members > 1 ? leader + 1 : 0;
        subtract_records(&work->threads[index]);
        if (!work->links[index].is_absorbed)
            work->threads[kept++] = work->threads[index];
    }
    image->threads.count = kept;
}

// Where gather_groups will put the records, which slow calls and their samples name by thread.
// `firsts` leads from a group to the thread that has its records.
static void note_homes(struct joining *work, const struct map *firsts)
{
    struct image *image = work->image;
    uint32_t *sizes = memory_allocate(image->threads.count, sizeof *sizes); // by leader

    for (uint32_t index = 0; index < image->threads.count; index++) {
        const struct image_thread *thread = &work->threads[index];
        uint32_t leader = leader_of(work->links, index), count = thread->records.count;
        bool is_renumbered = !image->file.live && count + 1 != thread->next_id;

        array_append(&image->homes,
                     (struct record_home){work->threads[leader].fields.segment.thread,
                                          sizes[leader], is_renumbered ? 0 : count});
        sizes[leader] += count;
        *map_slot(&image->home_index, thread->fields.segment.thread, 0) =
            thread->group != 0 ? map_find(firsts, thread->group, 0) : index;
    }
    free(sizes);
}

// So that no group's leader is absorbed.
static void put_sampler_last(struct image *image)
{
    __typeof__(image->threads) sorted = {0};

    for (int pass = 0; pass <= 1; pass++) {
        array_each(thread, &image->threads) {
            if (is_of_sampler(thread) == pass)
                array_append(&sorted, *thread);
        }
    }
    array_move(&image->threads, &sorted);
}

void image_join_light_threads(struct image *image)
{
    put_sampler_last(image);

    struct joining work = {image, image->threads.items,
                           .links = memory_allocate(image->threads.count, sizeof *work.links)};
    struct map firsts = {0}; // by group

    for (uint32_t index = 0; index < image->threads.count; index++) {
        uint32_t *first = map_slot(&firsts, work.threads[index].group, 0);

        if (*first == MAP_ABSENT || work.threads[index].group == 0)
            *first = index;
        work.links[index].leader = *first;
    }
    match_threads(&work);
    if (image->file.header.probes & TRACE_PROBE_WATCH)
        note_homes(&work, &firsts);
    gather_groups(&work);
    map_free(&firsts);
    array_free(&work.sampled);
    free(work.links);
}
