#include "runtime/watch/light_calls.h"

#include "runtime/code/code.h"
#include "runtime/store/store.h"

enum {
    MOST_RESTATED = 16,
    STACK_SHIFT = 16, // detached calls are chained by these bits of their stack pointers
};

uint64_t light_call_owners[CALL_OWNERS];

static void write_open(const struct watched_call *call, uint32_t level, enum trace_opening opening)
{
    timeline_write_open(timeline_reserve(sizeof(struct trace_open_event)),
                        (struct trace_open_event){0, opening, level, call->watch, call->start});
    timeline_put_values(call, opening == TRACE_OPENING_RESTATED ? TRACE_VALUES_RESTATED
                                                                : TRACE_VALUES_ARGUMENTS);
}

static void restate(const struct light_calls *calls)
{
    const struct watched_call *open[MOST_RESTATED];
    uint32_t count = 0;

    for (const struct watched_call *call = calls->top; call != NULL && count < MOST_RESTATED;
         call = call->next)
        open[count++] = call;
    while (count-- > 0)
        write_open(open[count], calls->depth - count, TRACE_OPENING_RESTATED);
}

// The stack's clock is the time itself, as no overhead is left out.
static void state_time(struct light_calls *calls, uint64_t now)
{
    timeline_write_time(timeline_reserve(sizeof(struct trace_time_event)), now, (int64_t)now);
    calls->ticks = now;
}

void light_calls_make_room(struct light_calls *calls)
{
    if (light_calls_have_room(calls))
        return;
    struct trace_chunk *chunk = chunks_take(hot.live->segment.thread, ++calls->chunks);

    if (chunk == NULL) {
        store_note_loss(TRACE_LOSS_TIMELINE, 0);
        calls->has_no_timeline = true;
        return;
    }
    if (calls->chunk != NULL)
        chunks_give_back(calls->chunk);
    calls->chunk = chunk;
    hot.cursor = (uintptr_t)(chunk + 1);
    hot.cursor_limit = (uintptr_t)chunk + chunk->segment.size - TIMELINE_SLACK;
    state_time(calls, calls->ticks != 0 ? calls->ticks : steady_clock_read(&calls->clock));
    restate(calls);
}

static struct watched_call **chain_of(struct light_calls *calls, uintptr_t sp)
{
    return &calls->detached[(sp >> STACK_SHIFT) % DETACHED_CHAINS];
}

static void drop(struct watcher *watcher, struct watched_call *call)
{
    watch_drop_call(call->tally->watch, TRACE_DROP_NO_END);
    watcher_free_call(watcher, call);
}

// Until `kept` is the top call.
static void detach_above(struct light_calls *calls, const struct watched_call *kept)
{
    if (calls->top == kept)
        return;
    while (calls->top != kept) {
        struct watched_call *call = calls->top, **chain = chain_of(calls, call->sp);

        calls->top = call->next;
        calls->depth--;
        call->next = *chain;
        *chain = call;
        calls->detached_count++;
    }
    if (!calls->has_no_timeline)
        timeline_write_close(timeline_reserve(sizeof(struct trace_close_event)), calls->depth + 1,
                             TRACE_CLOSING_SUSPENDED);
    light_calls_publish(calls);
}

static struct watched_call *take_detached(struct light_calls *calls, struct watched_call **link)
{
    struct watched_call *call = *link;

    *link = call->next;
    calls->detached_count--;
    return call;
}

// Whether a call that is entered at the same stack pointer runs inside this one.
HOT_INLINE bool shares_frame(const struct watched_call *open, const struct call *entry)
{
    if (open->call_site != entry->call_site)
        return false;
    return entry->is_fentry ? open->tail != 0 && code_leads_to(open->tail, entry->hook_site)
                            : open->hook_site != entry->hook_site;
}

void light_calls_clear_way(struct light_calls *calls, const struct call *entry)
{
    struct watched_call *kept = calls->top;

    while (kept != NULL &&
           (kept->sp < entry->sp || (kept->sp == entry->sp && !shares_frame(kept, entry))))
        kept = kept->next;
    detach_above(calls, kept);
    if (LIKELY(calls->detached_count == 0))
        return;
    for (struct watched_call **link = chain_of(calls, entry->sp); *link != NULL;) {
        if ((*link)->sp == entry->sp && !shares_frame(*link, entry))
            drop(hot.watcher, take_detached(calls, link));
        else
            link = &(*link)->next;
    }
    light_calls_publish(calls);
}

// How far the call's stack pointer is from the hook's, or UINTPTR_MAX if the hook is not its own.
// Under -finstrument-functions the stack may have sunk since the entry; and a function that jumps
// to its exit hook has popped its frame.
HOT_INLINE uintptr_t distance_to(const struct light_calls *calls, const struct watched_call *open,
                                 const struct call *exit)
{
    if (open->call_site != exit->call_site ||
        (exit->is_fentry ? open->sp != exit->sp : open->function != exit->function))
        return UINTPTR_MAX;
    if (exit->is_fentry)
        return 0;
    uintptr_t distance =
        exit->hook_site == exit->call_site ? exit->sp - open->sp - 1 : open->sp - exit->sp;

    return distance < WIDEST_WINDOW && (distance == 0 || exit->sp > calls->unseen_below)
               ? distance
               : UINTPTR_MAX;
}

// The link to the nearest one, if it is nearer than `least`; or NULL.
static struct watched_call **find_detached(struct light_calls *calls, const struct call *exit,
                                           uintptr_t least)
{
    struct watched_call **found = NULL;

    for (int step = exit->is_fentry ? 0 : -1; step <= !exit->is_fentry; step++) {
        for (struct watched_call **link = chain_of(calls, exit->sp + step * (1 << STACK_SHIFT));
             *link != NULL; link = &(*link)->next) {
            uintptr_t distance = distance_to(calls, *link, exit);

            found = distance < least ? link : found;
            least = distance < least ? distance : least;
        }
    }
    return found;
}

static void attach(struct light_calls *calls, struct watched_call *call)
{
    struct watched_call *kept = calls->top;

    while (kept != NULL && kept->sp < call->sp)
        kept = kept->next;
    detach_above(calls, kept);
    light_calls_push(calls, call);
    if (calls->switched_ticks == 0) // the program switches stacks, and never says when
        calls->switched_ticks = UINT64_MAX;
    if (!calls->has_no_timeline) {
        state_time(calls, steady_clock_read(&calls->clock));
        write_open(call, calls->depth, TRACE_OPENING_CONTINUED);
    }
}

bool light_calls_search(struct light_calls *calls, const struct call *exit)
{
    struct watched_call *found = NULL, **link;
    uintptr_t least = UINTPTR_MAX;

    for (struct watched_call *open = calls->top; open != NULL && least != 0; open = open->next) {
        uintptr_t distance = distance_to(calls, open, exit);

        found = distance < least ? open : found;
        least = distance < least ? distance : least;
        if (open->sp > exit->sp && (open->next == NULL || open->next->sp != open->sp))
            break;
    }
    if (UNLIKELY(least != 0 && calls->detached_count != 0) &&
        (link = find_detached(calls, exit, least)) != NULL)
        attach(calls, found = take_detached(calls, link));
    else if (found != NULL)
        detach_above(calls, found);
    if (UNLIKELY(found != NULL && light_call_has_moved(found))) {
        detach_above(calls, found->next);
        drop(hot.watcher, take_detached(calls, chain_of(calls, found->sp)));
        light_calls_publish(calls);
        return false;
    }
    return found != NULL;
}

void light_calls_leave_top(struct light_calls *calls, uint64_t now)
{
    light_calls_make_room(calls);
    watched_call_queue(light_calls_end_top(calls, now));
}

static void drop_all_detached(struct light_calls *calls, struct watcher *watcher)
{
    for (size_t chain = 0; chain < DETACHED_CHAINS; chain++) {
        while (calls->detached[chain] != NULL)
            drop(watcher, take_detached(calls, &calls->detached[chain]));
    }
}

void light_calls_drop_detached(struct light_calls *calls, struct watcher *watcher)
{
    drop_all_detached(calls, watcher);
    light_calls_publish(calls);
}

void light_calls_end_thread(struct light_calls *calls, struct watcher *watcher, uint64_t now)
{
    watcher->busy = 0;
    if (hot.watched_sp == 0)
        return;
    while (light_calls_top_is_on_this_stack(calls))
        light_calls_leave_top(calls, now);
    light_calls_make_room(calls);
    detach_above(calls, NULL);
    light_calls_drop_detached(calls, watcher);
}

void light_calls_release(struct light_calls *calls, struct watcher *watcher)
{
    for (struct watched_call *call; (call = calls->top) != NULL; drop(watcher, call))
        calls->top = call->next;
    drop_all_detached(calls, watcher);
    if (calls->chunk != NULL)
        chunks_give_back(calls->chunk);
    calls->chunk = NULL;
}
