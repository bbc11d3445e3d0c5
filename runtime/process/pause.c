#include "runtime/process/pause.h"

#include "runtime/code/stubs.h"
#include "runtime/measure/invitation.h"
#include "runtime/settings/settings.h"
#include "trace_control.h"

_Static_assert(TRACE_CONTROL_STEP % MODE_LIMIT == 0, "a change must not look like a mode");

static uint64_t process_pause(void)
{
    return __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST);
}

void pause_add_ticks(uint64_t ticks)
{
    if (calls_are_pairs())
        hot.live->paused_ticks += ticks;
    else if (settings.timing != TRACE_TIMING_SAMPLES) // the sampler keeps its own weight there
        hot.live->paused += ticks;
}

struct gap pause_catch_up(struct thread *thread, uint64_t now)
{
    struct trace_thread *live = hot.live;
    uint64_t pause = process_pause(), total = trace_paused_ticks(pause, now);
    uint64_t elapsed = now > live->last_ticks ? now - live->last_ticks : 0;
    uint64_t paused = total > live->process_paused ? total - live->process_paused : 0;

    if (thread->paused_itself || paused > elapsed)
        paused = elapsed;
    // Paused hooks leave samples in the ring, and the path that they fell on is gone.
    sampler_set_share(&thread->sampler, thread->paused ? 0 : elapsed - paused, elapsed);
    struct gap gap = {.length = elapsed, .paused = paused, .began_paused = thread->paused};

    thread->paused = thread->paused_itself || trace_is_paused(pause);
    live->flags =
        (live->flags & ~TRACE_THREAD_IN_PAUSE) | (thread->paused ? TRACE_THREAD_IN_PAUSE : 0);
    live->last_ticks += paused;
    live->process_paused = total;
    pause_add_ticks(paused);
    gap.changes_pause = thread->paused != gap.began_paused;
    return gap;
}

uint64_t pause_process_ticks(void)
{
    uint64_t pause = process_pause();

    return trace_paused_ticks(pause, trace_is_paused(pause) ? clock_now() : 0);
}

void pause_note_time(uint64_t now)
{
    hot.live->last_ticks = now;
    hot.live->process_paused = trace_paused_ticks(process_pause(), now);
}

void pause_set_process(bool paused)
{
    uint64_t before = process_pause();

    if (trace_is_paused(before) == paused)
        return;
    uint64_t now = clock_now();

    trace_set_paused(&store_first_page.control, paused, now);
    invitation_log_pause(
        (struct trace_pause_change){.ticks = now, .before = before, .after = process_pause()});
    stubs_change_key();
}

void pause_set_thread(struct thread *thread, bool paused)
{
    invitation_log_pause((struct trace_pause_change){.ticks = clock_now(),
                                                     .before = thread->paused_itself,
                                                     .after = paused,
                                                     .tid = thread->segment->tid});
    thread->paused_itself = paused;
    thread->segment->flags &= ~TRACE_THREAD_PAUSED;
    thread->segment->flags |= paused ? TRACE_THREAD_PAUSED : 0;
}
