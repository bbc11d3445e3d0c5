#include "runtime/watch/watcher.h"

#include "runtime/record/stack.h"
#include "runtime/watch/slow_calls.h"

enum {
    MOST_CALLS = 32768, // that are open in a process, at about a kilobyte each
    TIMERS_SAMPLES = 4096,
};

// A fiber may take a call to another thread, so calls are the process's.
static struct pool { // under the watches' lock
    struct arena arena;
    struct watched_call *free;
    unsigned made;
} pool;

// With the lock.
static void give_call_back(struct watched_call *call)
{
    call->next = pool.free;
    pool.free = call;
}

static void abandon(struct watched_call *call)
{
    watches_lock();
    if (call->tally->generation == watches_generation())
        watch_drop_call(call->tally->watch, TRACE_DROP_NO_END);
    give_call_back(call);
    watches_unlock();
}

void watchers_start(void)
{
    pool = (struct pool){0};
    stack_abandon_watched = abandon;
    watches_start();
}

void watcher_start(struct watcher *watcher, struct arena *arena)
{
    watcher->busy = 0;
    watcher->thread = hot.live->segment.thread;
    watcher->recent.count = 0;
    watcher->arena = arena;
    hot.watcher = watcher;
    hot.ended_calls = NULL;
}

void watcher_release(struct watcher *watcher)
{
    if (watcher->arena == NULL)
        return;
    watches_lock();
    for (struct watched_call *call; (call = watcher->free_calls) != NULL; give_call_back(call))
        watcher->free_calls = call->next;
    for (struct tally *tally; (tally = watcher->tallies) != NULL; tally_give_back(tally))
        watcher->tallies = tally->next;
    watches_unlock();
}

// With the lock.
static struct tally *tally_of(struct watcher *watcher, struct watch *watch)
{
    struct tally *tally = watcher->tallies;

    while (tally != NULL && tally->watch != watch)
        tally = tally->next;
    if (tally == NULL && (tally = tally_take(watch, watcher)) != NULL) {
        tally->next = watcher->tallies;
        watcher->tallies = tally;
    }
    return tally;
}

bool watcher_arm(struct node_map *map, const struct node *like, const struct module *home)
{
    watches_prepare(home);
    struct watch *watch = watches_find(like->function, home);

    if (watch == NULL)
        return false;
    struct node wanted = {.call_site = like->hook_site,
                          .hook_site = SITE_OF_WATCH,
                          .modules = {like->modules[0], like->modules[2], like->modules[2]}};
    struct node *node = node_map_find(map, &wanted);

    if (node == NULL && (node = node_map_add(map, &wanted)) == NULL)
        return false;
    if (node->tally == NULL) {
        watches_lock();
        node->tally = tally_of(hot.watcher, watch);
        watches_unlock();
    }
    node_map_arm(map, node, 0);
    return node->tally != NULL;
}

void watcher_add_free_call(struct watcher *watcher)
{
    watches_lock();
    struct watched_call *call = pool.free;

    if (call != NULL)
        pool.free = call->next;
    else if (pool.made < MOST_CALLS && (call = arena_allocate(&pool.arena, sizeof *call)) != NULL)
        pool.made++;
    if (call != NULL)
        watcher_free_call(watcher, call);
    watches_unlock();
}

static void count(struct watcher *watcher, struct watched_call *call, uint32_t chunk)
{
    struct watch *watch = call->tally->watch;
    struct tally *tally = call->tally->owner == watcher ? call->tally : tally_of(watcher, watch);

    if (tally == NULL || tally->segment == NULL) {
        watch_drop_call(watch, TRACE_DROP_NO_ROOM);
        return;
    }
    slow_calls_offer(watch, call, chunk, watcher->recent.count != 0 ? &watcher->recent : NULL);
    tally_add(tally, call, true);
}

// A call that a forked child has inherited is its parent's to count.
void watcher_count(struct watcher *watcher, uint32_t chunk)
{
    if (hot.ended_calls == NULL)
        return;
    watches_lock();
    for (struct watched_call *call; (call = hot.ended_calls) != NULL;) {
        if (call->tally->generation == watches_generation())
            count(watcher, call, chunk);
        hot.ended_calls = call->next;
        if (call->tally->owner == watcher)
            watcher_free_call(watcher, call);
        else
            give_call_back(call);
    }
    watches_unlock();
}

void watcher_note_sample(struct watcher *watcher, uint32_t record, uint64_t weight)
{
    struct recent_samples *recent = &watcher->recent;

    if (recent->items == NULL) {
        recent->items = arena_allocate(watcher->arena, TIMERS_SAMPLES * sizeof *recent->items);
        recent->capacity = TIMERS_SAMPLES;
    }
    if (recent->items != NULL)
        recent_samples_add(recent,
                           (struct recent_item){clock_now(), weight, record, RECENT_SAMPLE});
}
