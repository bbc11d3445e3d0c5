// A path is a node of the thread's map, keyed by the path of its caller and its own place. Its
// `stand_in` is its sample record; `frame_size` is how far into its function the place is; and
// `active` counts the distinct functions on it. A place that closes a loop of calls is a node too,
// whose `context` is the shorter path that it folds to.
#include "runtime/probes/stack_paths.h"

#include <signal.h>

#include "runtime/probes/unwinding.h"
#include "system_libraries.h"

enum { MOST_FRAMES_TO_HOST = 1 << 20 };

struct thread_stacks {
    struct unwinding unwinding;
    const struct node *start; // of the steps' paths
    uintptr_t user_sp;        // of the call that is at work here, or 0
    // A thread may take over another's, and a library another's addresses.
    const struct trace_thread *segment;
    uint64_t unloads_seen;
};

struct search {
    struct thread *thread;
    struct thread_stacks *stacks;
    bool may_learn;
};

struct node *remember_armed(struct node_map *map, const struct node *wanted)
{
    struct node *node = node_map_find(map, wanted);

    node = node != NULL ? node : node_map_add(map, wanted);
    if (node != NULL)
        node_map_arm(map, node, 0);
    return node;
}

static bool is_path(const struct node *node)
{
    return node->hook_site == SITE_OF_PATH;
}

static struct node *record_of(struct node *path)
{
    return is_path(path) ? path->stand_in : path;
}

// The innermost frame of the path that is in this function, or NULL. A graft ends the search.
static struct node *frame_in(struct node *path, uintptr_t function)
{
    for (; is_path(path) && !(path->call_site & TRACE_RECORD_GRAFT); path = path->parent) {
        if (path->function - path->frame_size == function)
            return path;
    }
    return NULL;
}

// A path's flags stand where a call's node has its call site.
static struct node *make_path(struct search *search, struct node *caller, uintptr_t address,
                              uint16_t flags)
{
    struct records *records = &search->thread->records;
    struct site site = flags & TRACE_RECORD_GRAFT ? (struct site){0}
                                                  : *walker_site(&search->thread->sites, address);
    uintptr_t function = site.rule.function != 0 ? site.rule.function : address;
    struct node wanted = {.parent = caller,
                          .call_site = flags,
                          .hook_site = SITE_OF_PATH,
                          .function = address,
                          .frame_size = (uint32_t)(address - function),
                          .modules = {module_id(site.module)}};

    if (node_map_find(&records->map, &wanted) == NULL) {
        const struct node *same = frame_in(caller, function);

        wanted.active = (is_path(caller) ? caller->active : 0) + (same == NULL);
        if (same != NULL && same->active == wanted.active) // no new function has come since
            wanted.context = make_path(search, same->parent, address, (uint16_t)same->call_site);
        else
            wanted.stand_in = records_find_sample(records, record_of(caller)->context, address,
                                                  wanted.modules[0], flags);
        if (wanted.context == NULL && wanted.stand_in == NULL)
            return NULL;
    }
    struct node *node = remember_armed(&records->map, &wanted);

    if (node != NULL && node->context == NULL) {
        node->context = node;
        node->context_hash = context_hash_of(node);
    }
    return node != NULL ? node->context : NULL;
}

HOT_INLINE struct node *path_below(struct search *search, struct node *caller, uintptr_t address,
                                   uint16_t flags)
{
    const struct node *known = find_armed(caller->context_hash, flags, SITE_OF_PATH, address);

    if (LIKELY(known != NULL))
        return known->context;
    return search->may_learn ? make_path(search, caller, address, flags) : NULL;
}

// Goes on from `path` through the steps from `first` up to `end`. Returns NULL if it cannot.
static struct node *follow(struct search *search, struct node *path, uint32_t first, uint32_t end)
{
    struct unwinding *unwinding = &search->stacks->unwinding;
    struct step *steps = unwinding->steps;

    for (uint32_t i = first; i < end && path != NULL; i++) {
        uint32_t above = i;

        while (above > 0 && steps[above - 1].kind == STEP_OF_PROFILER)
            above--;
        uint16_t flags = above == 0 ? (unwinding->ending == WALK_CUT ? TRACE_RECORD_CUT : 0)
                         : steps[above - 1].kind == STEP_OF_SIGNAL ? TRACE_RECORD_SIGNAL
                                                                   : 0;

        if (steps[i].kind == STEP_OF_PROGRAM)
            path = path_below(search, path, step_address(&steps[i]), flags);
        steps[i].path = path;
    }
    return path;
}

// The same from the outermost step, of which most have their paths from the last time.
static struct node *follow_from_start(struct search *search, struct node *start, uint32_t end)
{
    struct unwinding *unwinding = &search->stacks->unwinding;
    uint32_t known = search->stacks->start != start      ? 0
                     : unwinding->steps_with_paths < end ? unwinding->steps_with_paths
                                                         : end;
    struct node *path =
        follow(search, known > 0 ? unwinding->steps[known - 1].path : start, known, end);

    search->stacks->start = start;
    unwinding->steps_with_paths = path != NULL ? end : known;
    return path;
}

static struct frame_extent extent_of(const struct frame *frame)
{
    frame = frame_native(frame);
    if (frame_is_base(frame))
        return (struct frame_extent){0};
    return (struct frame_extent){frame->sp, frame_end(frame) + (frame->node->frame_size == 0)};
}

// The first step from `first` on whose frame the call runs in, or the number of steps.
static uint32_t step_of(const struct unwinding *unwinding, const struct frame *call, uint32_t first)
{
    struct frame_extent extent = extent_of(call);
    const struct step *steps = unwinding->steps;

    while (first < unwinding->count &&
           (steps[first].kind != STEP_OF_PROGRAM ||
            !extent_is_in_frame(extent, steps[first].at.sp, steps[first - 1].at.sp)))
        first++;
    return first;
}

// The host's frames, a graft that stands for the calls with hooks, and the frames below those.
// False if the walk has not met these calls.
static bool follow_through_calls(struct search *search, struct node **path)
{
    const struct unwinding *unwinding = &search->stacks->unwinding;
    uint32_t bottom = step_of(unwinding, stack_bottom(search->thread->stack, hot.top), 1);
    uint32_t top = step_of(unwinding, hot.top, bottom);

    if (top >= unwinding->count)
        return false;
    const struct frame *owner = stack_owner(hot.top, unwinding->steps[top].at.pc);
    uint32_t id = owner->node->context->id;

    if (id == TRACE_ID_OUTSIDE || id == TRACE_ID_DROPPED)
        return false;
    *path = follow_from_start(search, &search->thread->records.outside, bottom);
    if (*path != NULL)
        *path = path_below(search, *path, id, TRACE_RECORD_GRAFT);
    if (!owner->node->hidden)
        *path = follow(search, *path, top + (owner != hot.top), unwinding->count);
    return true;
}

static struct node *follow_from_top_call(struct search *search)
{
    const struct unwinding *unwinding = &search->stacks->unwinding;
    const struct frame *owner = unwinding->ending == WALK_AT_CALL
                                    ? stack_owner(hot.top, unwinding->steps[0].at.pc)
                                    : hot.top;
    struct node *context = owner->node->context;

    // What a filter hides is its caller's, and must not come back by name.
    if (owner->node->hidden || context->id == TRACE_ID_DROPPED)
        return context;
    if (owner == hot.top)
        return follow_from_start(search, context, unwinding->count);
    search->stacks->start = NULL;
    return follow(search, context, 1, unwinding->count);
}

static struct node *search_path(struct search *search, const struct caller *caller, bool has_host)
{
    struct unwinding *unwinding = &search->stacks->unwinding;
    struct site_cache *source = search->may_learn ? &search->thread->sites : NULL;
    struct node *path;

    if (has_host) {
        if (!unwinding_walk(unwinding, caller, (struct frame_extent){0}, source))
            return NULL;
        if (follow_through_calls(search, &path))
            return path;
    }
    return unwinding_walk(unwinding, caller, extent_of(hot.top), source)
               ? follow_from_top_call(search)
               : NULL;
}

static bool is_current(const struct thread_stacks *stacks, const struct thread *thread)
{
    return stacks->segment == thread->segment && stacks->unloads_seen == thread->unloads_seen;
}

struct node *stack_path_find(const struct caller *caller, bool has_host)
{
    struct search search = {hot.thread, hot.thread->rows.stacks, .may_learn = false};

    if (search.stacks == NULL || search.stacks->user_sp != 0 ||
        !is_current(search.stacks, search.thread))
        return NULL;
    search.stacks->user_sp = caller->sp;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct node *path = search_path(&search, caller, has_host);

    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    search.stacks->user_sp = 0;
    return path != NULL ? record_of(path) : NULL;
}

// A handler runs below what it interrupted, or on a stack of its own. Any other call finds a user
// only if a handler has jumped out of that.
static bool has_interrupted_user(const struct thread_stacks *stacks, const struct caller *caller)
{
    stack_t stack = {0};

    return stacks->user_sp != 0 &&
           (caller->sp < stacks->user_sp ||
            (SYSTEM(sigaltstack, NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK)));
}

static struct thread_stacks *own_stacks(const struct slow_path *pass, const struct caller *caller)
{
    struct thread *thread = pass->thread;

    if (thread->rows.stacks == NULL)
        thread->rows.stacks = arena_allocate(&thread->arena, sizeof *thread->rows.stacks);
    struct thread_stacks *stacks = thread->rows.stacks;

    if (stacks == NULL ||
        (stacks->segment == thread->segment && has_interrupted_user(stacks, caller)))
        return NULL;
    // Without an epoch, a library is being unloaded.
    if (!is_current(stacks, thread) || stacks->user_sp != 0 || pass->epoch == 0)
        unwinding_forget(&stacks->unwinding);
    stacks->unwinding.arena = &thread->arena;
    stacks->user_sp = 0;
    stacks->segment = thread->segment;
    stacks->unloads_seen = thread->unloads_seen;
    return stacks;
}

struct node *stack_path_make(const struct slow_path *pass, const struct caller *caller,
                             bool has_host)
{
    struct arena borrowed = {0};
    struct thread_stacks for_once = {.unwinding.arena = &borrowed};
    struct search search = {pass->thread, own_stacks(pass, caller), .may_learn = true};

    search.stacks = search.stacks != NULL ? search.stacks : &for_once;
    struct node *path = search_path(&search, caller, has_host);

    // Past the budget of records, only the place itself is kept.
    if (path == NULL && frame_is_root(hot.top))
        path = make_path(&search, &pass->thread->records.outside, caller->return_address - 1,
                         TRACE_RECORD_CUT);
    if (borrowed.blocks != NULL)
        arena_release(&borrowed);
    return path != NULL ? record_of(path) : hot.top->node->context;
}

struct node *stack_path_of_site(struct thread *thread, struct node *context, uintptr_t site)
{
    struct node *place = records_find_sample(&thread->records, context, site - 1,
                                             module_id(walker_module(&thread->sites, site)), 0);

    return place != NULL && place->id != TRACE_ID_DROPPED ? place : context;
}

// The outermost frame that a walk finds is the entry point of a program, a thread or a fiber.
static bool look_for_host(struct thread *thread, const struct caller *caller,
                          struct frame_extent bottom)
{
    struct walker walker = walker_start(
        &thread->sites, (struct registers){caller->return_address, caller->sp, caller->fp, 0});
    struct machine_frame frame;
    bool is_beyond = false;

    for (int count = 0; count < MOST_FRAMES_TO_HOST && walker.at.pc != 0; count++) {
        struct site site = *walker_next_site(&walker);

        if (!walker_step(&walker, &frame))
            break;
        if (is_beyond && !site.is_profiler && site.module != NULL &&
            !is_system_library(module_path(site.module)))
            return true;
        is_beyond |= extent_is_in_frame(bottom, frame.sp, frame.end);
    }
    return false;
}

// The answer is kept for the outermost call's node, which stands for its call site too.
bool stack_has_host(struct thread *thread, const struct caller *caller)
{
    const struct frame *bottom = stack_bottom(thread->stack, hot.top);

    if (bottom == NULL)
        return false;
    struct node wanted = {.parent = bottom->node, .hook_site = SITE_OF_HOST};
    const struct node *known = node_map_find(&thread->records.map, &wanted);

    if (known != NULL)
        return known->is_callback;
    wanted.is_callback = look_for_host(thread, caller, extent_of(bottom));
    node_map_add(&thread->records.map, &wanted);
    return wanted.is_callback;
}
