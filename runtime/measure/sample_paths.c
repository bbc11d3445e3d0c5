#include "runtime/measure/sample_paths.h"

#include <sys/auxv.h>

#include "system_libraries.h"

// Above main, or the function that std::thread runs. A static program has them in its own file.
enum { MOST_START_FRAMES = 3 };

// After a jump, a catch or a tail callee's return, dead frames stay on top until the next hook.
static const struct frame *innermost_alive(uintptr_t sp)
{
    const struct frame *frame = hot.top;

    while (!frame_is_root(frame) && frame->interrupted == NULL && !frame->node->uneven &&
           frame->node->frame_size != 0 && sp - frame_end(frame) < WIDEST_WINDOW)
        frame = frame->previous;
    return frame;
}

// The outermost place is the entry point of a program, a thread or a fiber.
static bool is_host(const struct backtrace *callers)
{
    if (callers->count <= MOST_START_FRAMES && getauxval(AT_BASE) == 0)
        return false;
    for (size_t i = 1; i < callers->count; i++) {
        const struct module *module = callers->places[i].module;

        if (module != NULL && !is_system_library(module_path(module)))
            return true;
    }
    return false;
}

// The frames above an open call do not change, so the stack as it is now serves for earlier
// samples.
static struct node *walk_to_host(struct sample_paths *paths, const struct frame *bottom,
                                 struct backtrace *callers)
{
    struct walker walker = walker_start(paths->sites, paths->present);
    struct machine_frame frame = {0};

    for (int steps = 0; bottom->sp < frame.sp || bottom->sp >= frame.end; steps++) {
        if (steps > DEPTH_LIMIT || !walker_step(&walker, &frame))
            return NULL;
    }
    if (frame.return_address != bottom->node->call_site)
        return NULL;
    walker.at.pc--; // as if it were interrupted in the call
    return backtrace_take(callers, &walker) && is_host(callers)
               ? records_find_path(paths->records, &paths->records->outside, callers, 1)
               : NULL;
}

static struct node *find_host(struct sample_paths *paths, const struct frame *top,
                              struct backtrace *scratch)
{
    const struct frame *bottom = stack_bottom(paths->stack, top);

    if (bottom == NULL)
        return NULL;
    struct host wanted = {bottom->node, bottom->node->counters->calls, bottom->sp, NULL};
    struct host *known = &paths->host;

    if (known->call != wanted.call || known->number != wanted.number || known->sp != wanted.sp) {
        wanted.path = walk_to_host(paths, bottom, scratch);
        *known = wanted;
    }
    return known->path;
}

static struct node *path_of_call(struct sample_paths *paths, const struct frame *top,
                                 struct backtrace *scratch)
{
    struct node *call = top->node->context, *host = find_host(paths, top, scratch);

    if (host == NULL || host->id == TRACE_ID_DROPPED || call->id == TRACE_ID_DROPPED)
        return call;
    struct node *graft =
        call->id == TRACE_ID_OUTSIDE
            ? host
            : records_find_sample(paths->records, host->context, call->id, 0, TRACE_RECORD_GRAFT);

    return graft != NULL ? graft->context : call;
}

struct node *sample_paths_find_call(struct sample_paths *paths, uintptr_t sp,
                                    struct backtrace *scratch)
{
    return path_of_call(paths, sp != 0 ? innermost_alive(sp) : hot.top, scratch);
}

static struct sample_path find_whole_stack(struct records *records, struct walker *walker,
                                           struct backtrace *stack, bool shows_cut)
{
    if (!backtrace_take(stack, walker))
        return (struct sample_path){0};
    struct sample_path path = {.lacks_frames = (stack->places[0].flags & TRACE_RECORD_CUT) &&
                                               walker->beyond_copy != 0};

    if (shows_cut || !path.lacks_frames)
        path.node = records_find_path(records, &records->outside, stack, records_next_stride());
    path.node = path.node != NULL ? path.node : &records->outside;
    return path;
}

struct sample_path sample_paths_find(struct sample_paths *paths, struct walker *walker,
                                     struct backtrace *scratch, bool shows_cut)
{
    const struct frame *top = innermost_alive(walker->at.sp);

    if (frame_is_root(top))
        return find_whole_stack(paths->records, walker, scratch, shows_cut);
    struct node *call = path_of_call(paths, top, scratch);

    if (!backtrace_take_below(scratch, walker, top->sp))
        return (struct sample_path){0};
    struct sample_path path = {call, .is_below_call = true,
                               .lacks_frames = (scratch->places[0].flags & TRACE_RECORD_CUT) &&
                                               walker->beyond_copy != 0};

    // What a filter hides is its caller's time, and must not come back by name.
    if (top->node->hidden || call == &paths->records->outside)
        return path;
    if (!path.lacks_frames || !shows_cut)
        scratch->places[0].flags &= ~TRACE_RECORD_CUT;
    struct node *inner = records_find_path(paths->records, call, scratch, 1);

    path.node = inner != NULL ? inner : call;
    return path;
}
