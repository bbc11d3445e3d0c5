#include "runtime/store/process_counts.h"

#include <errno.h>
#include <fcntl.h>

#include "runtime/os/system.h"
#include "runtime/run/members.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/run/shared_counts.h"
#include "runtime/store/first_page.h"

// Where this process's children count themselves. In a child, it is the parent's until roster_open.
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

    if (!run.started || outlet.is_chosen || member_open(&first, run.first.data, O_RDWR) != 0)
        return NULL;
    if (first.header.run_id == run.id && first.outcome.segment.size != 0)
        control = member_map_control(&first);
    member_close(&first);
    return control;
}

static uint64_t enter(int error, bool *had_failed)
{
    if (parent.page != NULL && is_writable(&parent.page->outcome) &&
        parent.page->header.image_id == parent.image_id) {
        *had_failed = add(&parent.page->outcome, &parent.page->outcome.forked, error);
        return parent.image_id;
    }
    struct trace_control *control = map_first_file();
    struct trace_outcome *counts =
        control != NULL ? (void *)((char *)control + TRACE_ALIGNMENT) : NULL;

    if (counts == NULL || !is_writable(counts))
        counts = inbox_counts();
    if (counts != NULL)
        *had_failed = add(counts, &counts->executed, error);
    if (control != NULL)
        member_unmap_control(control);
    return counts != NULL ? run.id : 0;
}

uint64_t roster_enter(void)
{
    bool had_failed;

    return enter(0, &had_failed);
}

bool roster_enter_lost(int error)
{
    bool had_failed = false;

    if (!run.started && run.chose_nothing)
        inbox_join_ancestors();
    enter(error, &had_failed);
    return had_failed;
}

void roster_open(char *start)
{
    parent.page = (struct first_page *)start;
    parent.image_id = store_first_page.header.image_id;
    if (start == NULL && !run.privileged)
        inbox_create(run.id);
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
void roster_collect(void)
{
    struct trace_outcome *counts = inbox_counts(), *own = &store_first_page.outcome;

    if (counts == NULL)
        return;
    if (inbox_creator() == store_first_page.header.pid)
        move(&counts->executed, &own->executed);
    if (move(&counts->lost, &own->lost))
        own->lost_errno = __atomic_load_n(&counts->lost_errno, __ATOMIC_SEQ_CST);
}
