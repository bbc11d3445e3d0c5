#include "runtime/entry/endings.h"

#include "runtime/entry/dispatch.h"
#include "runtime/measure/invitation.h"
#include "runtime/process/process.h"
#include "runtime/process/slow_path.h"
#include "runtime/run/run.h"
#include "runtime/settings/variables.h"
#include "runtime/store/children.h"
#include "runtime/store/store.h"

// A vfork child sees its parent's trace, and a forked one may have none.
static bool has_own_trace(void)
{
    if (!epoch_has_begun() || !slow_path_is_possible())
        return false;
    long pid = SYSTEM(getpid, 0);

    return pid < 0 || pid == store_first_page.header.pid; // a sandbox may refuse to tell
}

// False if there is nothing more to do.
static bool begin(struct slow_path *pass, uint32_t ending)
{
    if (process.drops_calls && epoch_has_begun())
        store_note_ending_in_place(ending);
    if (!has_own_trace())
        return false;
    if (!slow_path_has_room()) {
        store_note_ending_in_place(ending);
        return false;
    }
    slow_path_mask(pass);
    return true;
}

void ending_announce(uint32_t ending)
{
    struct slow_path pass;

    dispatch_image_may_end();
    if (begin(&pass, ending)) {
        store_note_ending(ending);
        invitation_await_sampler(ending, true);
        slow_path_unmask(&pass);
    } else if (!epoch_has_begun() && slow_path_is_possible() && slow_path_has_room()) {
        slow_path_mask(&pass);
        invitation_await_sampler(ending, false);
        slow_path_unmask(&pass);
    }
}

// A program that is given another output starts a run of its own.
static bool leaves_run(char *const environment[])
{
    for (char *const *entry = environment; system_is_readable((uintptr_t)entry) && *entry != NULL;
         entry++) {
        const char *output =
            system_is_readable((uintptr_t)*entry) ? string_after(*entry, "CPROF_OUTPUT=") : NULL;

        if (output != NULL)
            return *output != '\0' && !string_equals(output, run.pattern.data);
    }
    return false;
}

void ending_announce_exec(const char *program, bool is_searched_for, char *const environment[])
{
    struct slow_path pass;

    dispatch_image_may_end();
    if (!begin(&pass, TRACE_ENDING_EXEC))
        return;
    // The program's own pointers may be bad, which the exec itself would only report.
    if (system_is_readable((uintptr_t)program) && !leaves_run(environment))
        store_foresee_exec(program, is_searched_for ? variable_text("PATH") : NULL);
    store_note_ending(TRACE_ENDING_EXEC);
    slow_path_unmask(&pass);
}

void ending_retract(void)
{
    struct slow_path pass;

    if (!begin(&pass, 0))
        return;
    store_retract_ending();
    slow_path_unmask(&pass);
}

void ending_note_child(uint32_t pid, uint32_t ending)
{
    if (!slow_path_has_room())
        return;
    struct signal_state signals = signals_block();

    children_note_end(pid, ending);
    signals_restore(signals);
}
