#include "tools/sampler/interval_snapshots.h"

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "runtime/run/snapshot.h"
#include "runtime/run/snapshot_turns.h"
#include "trace_control.h"

#include <fcntl.h>

struct sampled_run {
    char *first; // the name of its first file, or NULL if that was not found
    uint64_t due_ns;
};

static ARRAY(struct sampled_run) runs;
static struct map run_index;

static int note_if_first(const struct member *member, int error, void *first)
{
    if (error != 0 || !(member->header.flags & TRACE_PROCESS_FIRST))
        return 0;
    *(char **)first = memory_copy_string(member->path);
    return 1;
}

static char *find_first(const struct member *member)
{
    char *first = NULL;

    if (!note_if_first(member, 0, &first))
        members_visit(member, note_if_first, &first);
    return first;
}

// Returns when the next is due.
static uint64_t take_if_due(const struct member *first, struct trace_control *counter,
                            uint64_t interval_ns, uint64_t now)
{
    struct trace_snapshot snapshot;
    uint64_t began = snapshot_claim_turn(counter, interval_ns);

    if (began != 0) {
        snapshot_begin(&snapshot, counter, NULL);
        snapshot.monotonic_ns = now; // or the copy would wait for this very sampler
        snapshot_run(&snapshot, first);
        snapshot_end_turn(counter, interval_ns, began);
    }
    return snapshot_next_turn(counter, interval_ns);
}

bool interval_snapshots_are_due(uint64_t now)
{
    array_each(run, &runs) {
        if (run->first && now >= run->due_ns)
            return true;
    }
    return false;
}

void interval_snapshots_take(const struct shared_trace *trace, uint64_t now)
{
    uint64_t interval_ns = trace->invitation.snapshot_interval_ns;
    uint64_t run_id = trace->member.header.run_id;
    struct member first;

    if (interval_ns == 0 || trace_is_paused(shared_control(trace)->pause))
        return;

    uint32_t index = map_find_or_append(&run_index, run_id, 0, &runs,
                                        (struct sampled_run){find_first(&trace->member), 0});
    struct sampled_run *run = &runs.items[index];

    if (now < run->due_ns || !run->first)
        return;

    struct trace_control *counter =
        member_open(&first, run->first, O_RDWR) == 0 && first.header.run_id == run_id
            ? member_map_control(&first)
            : NULL;

    run->due_ns = counter ? take_if_due(&first, counter, interval_ns, now) : now + interval_ns;
    if (counter)
        member_unmap_control(counter);
    member_close(&first);
}
