#include "runtime/store/process_counts.h"

#include <errno.h>
#include <fcntl.h>

#include "runtime/os/system.h"
#include "runtime/run/members.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/run/shared_counts.h"
#include "runtime/store/first_page.h"

// Where this process's children count themselves. A child has its parent's until it has a trace.
static struct {
    struct first_page *page;
    uint64_t image_id;
} parent;

// The file may have been cut, or its disk be full.
static bool is_writable(struct trace_outcome *counts)
{
    return system_try_store(&counts->lost) != -EFAULT;
}

// Returns whether a process has been lost before.
static bool add(struct trace_outcome *counts, uint32_t *count, int error)
{
    if (error == 0) {
        __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
        return false;
    }
    bool had_failed = __atomic_exchange_n(&counts->lost_errno, -error, __ATOMIC_SEQ_CST) != 0;

    __atomic_fetch_add(&counts->lost, 1, __ATOMIC_SEQ_CST);
    return had_failed;
}

static struct trace_control *map_first_file(void)
{
    static struct member first;
    struct trace_control *control = NULL;

    if (!run.started || output_pipe.is_chosen || member_open(&first, run.first.data, O_RDWR) != 0)
        return NULL;
    if (first.header.run_id == run.id && first.outcome.segment.size != 0)
        control = member_map_control(&first);
    member_close(&first);
    return control;
}

uint64_t process_counts_enter(int error, bool *had_failed)
{
    if (error != 0 && !run.started && run.chose_nothing)
        shared_counts_join_ancestors();
    if (parent.page != NULL && is_writable(&parent.page->outcome) &&
        parent.page->header.image_id == parent.image_id) {
        *had_failed = add(&parent.page->outcome, &parent.page->outcome.forked, error);
        return parent.image_id;
    }
    struct trace_control *control = map_first_file();
    struct trace_outcome *counts =
        control != NULL ? (void *)((char *)control + TRACE_ALIGNMENT) : NULL;

    if (counts == NULL || !is_writable(counts))
        counts = shared_counts_get();
    if (counts != NULL)
        *had_failed = add(counts, &counts->executed, error);
    if (control != NULL)
        member_unmap_control(control);
    return counts != NULL ? run.id : 0;
}

void process_counts_open(char *start)
{
    parent.page = (struct first_page *)start;
    parent.image_id = store_first_page.header.image_id;
    if (start == NULL && !run.privileged)
        shared_counts_create(run.id);
}

// Returns whether there was any.
static bool move(uint32_t *from, uint32_t *to)
{
    if (__atomic_load_n(from, __ATOMIC_RELAXED) == 0)
        return false;
    __atomic_fetch_add(to, __atomic_exchange_n(from, 0, __ATOMIC_SEQ_CST), __ATOMIC_SEQ_CST);
    return true;
}

// A process that took its own count would leave nothing to show that it is missing.
void process_counts_collect(void)
{
    struct trace_outcome *counts = shared_counts_get(), *own = &store_first_page.outcome;

    if (counts == NULL)
        return;
    if (shared_counts_creator() == store_first_page.header.pid)
        move(&counts->executed, &own->executed);
    if (move(&counts->lost, &own->lost))
        own->lost_errno = __atomic_load_n(&counts->lost_errno, __ATOMIC_SEQ_CST);
}
