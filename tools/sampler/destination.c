#include "tools/sampler/destination.h"

#include "runtime/os/clock.h"
#include "trace_control.h"

enum { USUAL_BUDGET = 4000000 };

void destination_init(struct destination *destination, uint64_t time)
{
    *destination = (struct destination){.writer.trace = &destination->trace,
                                        .pauses = {.start = time, .now = time},
                                        .budget = USUAL_BUDGET};
}

static void read_segment(struct destination *destination, struct trace_segment head,
                         uint64_t offset)
{
    const void *segment = destination->trace.bytes + offset;

    if (head.type == TRACE_SEGMENT_STUBS && destination->owner) {
        const struct trace_stubs *stubs = segment;

        space_note_stubs(&destination->owner->space, stubs->start, stubs->end);
    } else if (head.type == TRACE_SEGMENT_HANDOVER) {
        const struct trace_handover *handover = segment;

        *map_slot(&destination->handovers, handover->tid, 0) =
            (uint32_t)array_append(&destination->handover_times, handover->ticks);
    } else if (head.type == TRACE_SEGMENT_PAUSE_LOG) {
        destination->pauses.log_offset = offset;
        destination->pauses.log_size = head.size;
    } else if (head.type == TRACE_SEGMENT_WATCH && head.size >= sizeof(struct trace_watch)) {
        slow_calls_add_watch(&destination->slow_calls, offset);
    } else if (head.type == TRACE_SEGMENT_THREAD) {
        destination->has_calls |= head.thread < TRACE_FIRST_SAMPLER_THREAD;
    }
}

static void scan(struct destination *destination)
{
    struct trace_segment head;
    uint64_t offset;

    while ((offset = shared_trace_next(&destination->trace, &destination->scanned, &head)) != 0)
        read_segment(destination, head, offset);
    slow_calls_look(&destination->slow_calls, &destination->trace);
}

bool destination_catch_up(struct destination *destination, uint64_t time)
{
    if (destination->trace.bytes && !destination->trace.is_lost)
        shared_trace_refresh(&destination->trace);
    if (!destination_is_open(destination)) {
        pauses_look(&destination->pauses, NULL, time);
        return !destination->trace.is_lost;
    }
    scan(destination);
    pauses_look(&destination->pauses, &destination->trace, time);
    return true;
}

void destination_open(struct destination *destination, const struct shared_trace *trace,
                      struct task_process *owner, uint64_t time)
{
    const struct trace_invitation *invitation = &trace->invitation;
    uint64_t recorded_ns;

    pauses_judge(&destination->pauses, 0, time);
    recorded_ns = destination->pauses.recorded_ns;
    pauses_free(&destination->pauses);
    destination->pauses = (struct pauses){.start = time, .now = time, .recorded_ns = recorded_ns};
    destination->trace = *trace;
    destination->owner = owner;
    destination->budget = trace->member.header.record_budget;
    // Another clock's moments cannot be compared with the records'.
    if (trace->member.header.clock != TRACE_CLOCK_MONOTONIC)
        destination->pauses.start = trace->member.header.last_ticks;
    if (owner && invitation->runtime_end != 0)
        space_note_runtime(&owner->space, invitation->runtime_start, invitation->runtime_end,
                           invitation->context_exit);
    destination_catch_up(destination, clock_read_ns(CLOCK_MONOTONIC));
}

bool destination_has_handover(const struct destination *destination, const struct task *task,
                              uint64_t start)
{
    uint32_t index = map_find(&destination->handovers, task->tid, 0);
    uint64_t time = index != MAP_ABSENT ? destination->handover_times.items[index] : 0;

    return time >= start && time <= task->since;
}

void destination_publish(struct destination *destination, uint64_t time)
{
    if (destination_is_open(destination) && !destination->writer.lacks_names)
        __atomic_store_n(&shared_header(&destination->trace)->sampled_until,
                         destination->held_back ?: time, __ATOMIC_RELEASE);
    destination->writer.lacks_names = false;
    destination->held_back = 0;
}

void destination_free(struct destination *destination)
{
    array_free(&destination->ended);
    map_free(&destination->ended_by_program);
    array_free(&destination->handover_times);
    map_free(&destination->handovers);
    pauses_free(&destination->pauses);
    slow_calls_free(&destination->slow_calls);
    tree_writer_free(&destination->writer);
}
