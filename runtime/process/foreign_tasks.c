#include "runtime/process/foreign_tasks.h"

#include <sched.h>

#include "runtime/os/system.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/store/store.h"

// Asking for the task's id is a system call, so it is done only where there is reason to: after a
// `clone` that was seen, or on a stack that is not the top call's.
static bool may_be_foreign(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool is_on_slow_path = here - (uintptr_t)hot.thread->slow_path_stack < SLOW_PATH_STACK_SIZE;
    // Light mode knows only where the thread last took the slow path, which may be far up its
    // stack.
    uintptr_t known = calls_are_pairs() ? hot.thread->last_sp : hot.top->sp;
    uintptr_t reach = calls_are_pairs() ? 8 * WIDEST_WINDOW : WIDEST_WINDOW;

    return hot.is_shared ||
           (!hot.awaits_child && !is_on_slow_path && known - here + reach >= 2 * reach);
}

bool foreign_task_is_calling(void)
{
    const struct thread *thread = hot.thread;

    // A forked child has another id too, and becomes a process of its own.
    if (thread == NULL || !epoch_has_begun() || thread->generation != process.generation ||
        !may_be_foreign())
        return false;
    int tid = (int)SYSTEM(gettid, 0), owner = (int)thread->segment->tid;

    return tid > 0 && owner > 0 && tid != owner; // a sandbox may refuse to tell
}

void foreign_task_drop_call(void)
{
    if (!(__atomic_load_n(&store_first_page.header.losses, __ATOMIC_RELAXED) & TRACE_LOSS_CLONE)) {
        struct signal_state signals = signals_block();

        store_note_loss(TRACE_LOSS_CLONE, 0);
        signals_restore(signals);
    }
    store_drop_call();
}

void foreign_tasks_before_clone(int flags)
{
    if ((flags & CLONE_VM) && !(flags & CLONE_SETTLS)) {
        hot.awaits_child = flags & CLONE_VFORK;
        hot.is_shared |= !hot.awaits_child;
    }
}

void foreign_tasks_after_clone(void)
{
    hot.awaits_child = false;
}
