#include "runtime/store/children.h"

#include <fcntl.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/run/members.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/store/first_page.h"

static uint32_t settled;

// Too large for a signal handler's stack.
struct scratch {
    struct text path;
    struct member member;
};

void children_note_end(uint32_t pid, uint32_t ending)
{
    struct scratch *scratch =
        run.started && !output_pipe.is_chosen ? memory_map(sizeof *scratch) : NULL;

    if (scratch == NULL)
        return;
    struct member *member = &scratch->member;

    if (run_find_last_file(&scratch->path, pid) &&
        member_open(member, scratch->path.data, O_RDWR) == 0) {
        if (member->header.run_id == run.id && member->header.pid == pid) {
            member_settle(member, ending);
            __atomic_fetch_add(&settled, 1, __ATOMIC_RELAXED);
        }
        member_close(member);
    }
    SYSTEM(munmap, scratch, sizeof *scratch);
}

static int settle_if_killed(const struct member *member, int error, void *unused)
{
    static struct member writable;

    (void)unused;
    if (error == 0 && !member->is_running && member->outcome.ending == 0 &&
        member_open(&writable, member->path, O_RDWR) == 0) {
        member_settle(&writable, 0);
        member_close(&writable);
    }
    return 0;
}

void children_settle_all(void)
{
    static struct member first;
    const struct trace_outcome *own = &store_first_page.outcome;

    // With %p, finding the run's files would mean reading those of all other runs.
    if (!(first_page_flags() & TRACE_PROCESS_FIRST) || output_pipe.is_chosen || run.named_by_pid ||
        own->forked + own->executed <= settled)
        return;
    first.path = run.first.data;
    first.header = store_first_page.header;
    members_visit(&first, settle_if_killed, NULL);
}
