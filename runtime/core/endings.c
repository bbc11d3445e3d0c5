#include "runtime/core/endings.h"

#include "runtime/core/events.h"
#include "runtime/core/process.h"
#include "runtime/core/visit.h"
#include "runtime/store/children.h"
#include "runtime/store/store.h"

// A vfork child sees its parent's trace, and a forked one may have none.
static bool has_own_trace(void)
{
    return __atomic_load_n(&gate.epoch, __ATOMIC_ACQUIRE) != 0 && visit_is_possible() &&
           SYSTEM(getpid, 0) == store_first_page.header.pid;
}

static void note(uint32_t ending)
{
    struct visit visit;

    if (!has_own_trace())
        return;
    if (!visit_has_room()) {
        store_note_ending_in_place(ending);
        return;
    }
    visit_shield(&visit);
    store_note_ending(ending);
    visit_unshield(&visit);
}

void ending_announce(uint32_t ending)
{
    event_image_may_end();
    note(ending);
}

void ending_retract(void)
{
    note(0);
}

void ending_note_child(uint32_t pid, uint32_t ending)
{
    if (!visit_has_room())
        return;
    struct signal_state signals = signals_block();

    children_note_end(pid, ending);
    signals_restore(signals);
}
