#include "runtime/code/backtrace.h"

#include "runtime/decode/instruction.h"
#include "trace_format.h"

enum {
    MOST_FRAMES = 1 << 20, // a damaged stack may lead in a circle
    // A wrapper calls the function that it stands before from its own frame, or from a helper's.
    // The runtime's own work calls libc only from deeper than that.
    MOST_WRAPPER_FRAMES = 3,
};

// Adds a place to the first `count`, from either end of a stack. If its function is among them, and
// no new one has come since, the loop in between is dropped instead. Returns its index, which is
// MOST_PLACES if there is no room.
static size_t fold(struct place *places, size_t count, struct place next)
{
    size_t after = count;

    while (after > 0 && places[after - 1].function != next.function)
        after--;
    next.distinct = (count > 0 ? places[count - 1].distinct : 0) + (after == 0);
    if (after > 0 && places[after - 1].distinct == next.distinct)
        return after - 1;
    if (count < MOST_PLACES)
        places[count] = next;
    return count;
}

// A folded frame keeps the address of its innermost instance, and the flags of its outermost.
static bool add_caller(struct backtrace *path, struct place caller)
{
    size_t index = fold(path->places, path->count, caller);

    if (index == MOST_PLACES)
        return false;
    path->places[index].flags = caller.flags;
    path->count = index + 1;
    return true;
}

// Folding on the way out bounds the memory. Folding again on the way in drops the loops whose
// functions all stand further out, so that more paths begin alike.
static void turn_inward(struct backtrace *path)
{
    struct place *places = path->places;
    size_t count = path->count;

    for (size_t i = 0; i < count / 2; i++) {
        struct place inner = places[i];

        places[i] = places[count - 1 - i];
        places[count - 1 - i] = inner;
    }
    path->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = fold(places, path->count, places[i]);

        places[index].address = places[i].address;
        path->count = index + 1;
    }
}

static struct place place_at(const struct site *site)
{
    return (struct place){.address = site->address,
                          .function = site->rule.function ? site->rule.function : site->address,
                          .module = site->module};
}

// Adds the named frames that are open in `frame`, or all that are left if it is NULL. They stand
// for what the frame is running, so `*address` becomes the place where the outermost was begun.
static bool add_named(struct backtrace *path, struct named_frames *open,
                      const struct machine_frame *frame, uintptr_t *address)
{
    for (; open->count > 0; open->count--) {
        const struct named_frame *named = &open->items[open->count - 1];
        struct place place = {named->name, named->name, .flags = TRACE_RECORD_NAMED};

        if (frame != NULL && !named_frame_is_in(named, frame))
            break;
        if (named->name != 0 && !add_caller(path, place))
            return false;
        const struct anchor *anchor = frame != NULL ? named_frame_anchor(named, frame) : NULL;

        if (anchor != NULL)
            *address = anchor->address;
    }
    return true;
}

// Generated code has no unwind tables. But the walk can go on from where that code was entered, if
// that frame is still there. Those that generated code began itself have no anchors.
static bool skip_generated_code(struct backtrace *path, struct walker *walker,
                                struct named_frames *open)
{
    uint32_t count = open->count;

    while (count > 0 && open->items[count - 1].anchor_count == 0)
        count--;
    if (count == 0 || open->items[count - 1].code == 0)
        return false;
    const struct named_frame *entered = &open->items[count - 1];
    struct named_frames inside = {.items = open->items + count, .count = open->count - count};
    struct walker trial = *walker;
    struct machine_frame frame;

    trial.at = entered->caller;
    trial.interrupted = false;
    struct walker resumed = trial;

    if (entered->caller.sp <= walker->at.sp || !walker_step(&trial, &frame) ||
        named_frame_anchor(entered, &frame) == NULL)
        return false;
    *walker = resumed;
    open->count = count;
    return add_named(path, &inside, NULL, NULL);
}

enum ending { AT_ROOT, CUT_SHORT, IN_PROFILER };

static enum ending walk_outward(struct backtrace *path, struct walker *walker,
                                struct named_frames *open)
{
    bool in_handler = false; // whatever a handler interrupted, the time is the handler's
    unsigned own_frames = 0; // in a row

    for (size_t frames = 0; frames < MOST_FRAMES; frames++) {
        struct site site = *walker_next_site(walker);
        struct machine_frame frame;

        if (site.returns_from_signal && !walker->interrupted) {
            if (path->count == 0 || (site.is_profiler && !in_handler)) // a tick's handler
                return IN_PROFILER;
            path->places[path->count - 1].flags |= TRACE_RECORD_SIGNAL;
            in_handler = true;
            if (!walker_cross_signal(walker))
                break;
            continue;
        }
        own_frames = site.is_profiler ? own_frames + 1 : 0;
        // A sample lands just after the instruction that was running: at a function's start, that
        // is the caller's.
        bool is_running = own_frames > frames && site.address != site.rule.function;

        if (!in_handler && (is_running || own_frames > MOST_WRAPPER_FRAMES))
            return IN_PROFILER;
        bool stepped = walker_step(walker, &frame);

        // A made context's function returns to an address that is no frame's.
        if (!stepped && walker->ended && site.rule.return_address.place != SAVED_NOWHERE &&
            frames > 0)
            return AT_ROOT;
        struct place place = place_at(&site);

        if ((stepped && !add_named(path, open, &frame, &place.address)) ||
            (!site.is_profiler && !add_caller(path, place)))
            break;
        if (!stepped && (site.module != NULL || !skip_generated_code(path, walker, open)))
            return walker->ended ? AT_ROOT : CUT_SHORT;
    }
    return CUT_SHORT;
}

bool backtrace_take(struct backtrace *path, struct walker *walker)
{
    return backtrace_take_named(path, walker, (struct named_frames){0});
}

bool backtrace_take_named(struct backtrace *path, struct walker *walker, struct named_frames open)
{
    path->count = 0;
    walker->interrupted = true;
    enum ending ending = walk_outward(path, walker, &open);

    if (ending == IN_PROFILER || path->count == 0)
        return false;
    if (ending == CUT_SHORT) // they are open in the callers that were not found
        add_named(path, &open, NULL, NULL);
    turn_inward(path);
    path->places[0].flags |= ending == CUT_SHORT ? TRACE_RECORD_CUT : 0;
    return true;
}

bool backtrace_take_below(struct backtrace *path, struct walker *walker, uintptr_t sp)
{
    bool is_reached = false;

    path->count = 0;
    walker->interrupted = true;
    for (size_t frames = 0; frames < MOST_FRAMES && !is_reached; frames++) {
        struct site site = *walker_next_site(walker);
        struct machine_frame frame;
        bool stepped = walker_step(walker, &frame);

        // As in walk_outward, a sample at a function's start is the caller's.
        if (site.is_profiler && site.address == site.rule.function && stepped)
            continue;
        if (site.is_profiler)
            return false;
        is_reached = stepped && frame.end > sp;
        if (!add_caller(path, place_at(&site)) || !stepped)
            break;
    }
    turn_inward(path);
    path->places[0].flags |= is_reached ? 0 : TRACE_RECORD_CUT;
    return path->count != 0;
}

uintptr_t backtrace_leave_stub(uintptr_t pc, memory_reader *read, const void *context)
{
    uint8_t longest_jump[6];
    struct instruction at = {.address = pc};

    if (!read(context, pc, longest_jump, sizeof longest_jump) ||
        !decode_x86_64(&at, longest_jump, sizeof longest_jump) || at.flow != FLOW_JUMP)
        return pc;
    return at.slot == 0 || read(context, at.slot, &at.target, sizeof at.target) ? at.target : pc;
}
