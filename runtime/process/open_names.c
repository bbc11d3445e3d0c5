#include "runtime/process/open_names.h"

#include "runtime/process/slow_path.h"
#include "runtime/store/store.h"

enum { FIRST_OPEN_NAMES = 4, MOST_OPEN_NAMES = 1 << 16, LONGEST_JUMP = 1 << 20 };

// Signals are blocked only to fill the thread's cache.
static const struct site *find_site(void *copy, uintptr_t address)
{
    struct slow_path pass;

    if (!walker_copy_site(&hot.thread->sites, address, copy)) {
        slow_path_mask(&pass);
        *(struct site *)copy = *walker_site(&hot.thread->sites, address);
        slow_path_unmask(&pass);
    }
    return copy;
}

static struct walker walk_from(const struct caller *caller, struct site *site)
{
    struct walker walker = walker_start(
        NULL, (struct registers){.pc = caller->return_address, .sp = caller->sp, .fp = caller->fp});

    walker.find_site = find_site;
    walker.sites = site;
    return walker;
}

// The old list stays, as a signal may have interrupted its use.
void open_names_make_room(void)
{
    struct stack *stack = hot.thread->stack;
    struct named_frames *open = &stack->named;
    uint32_t capacity = open->capacity != 0 ? 4 * open->capacity : FIRST_OPEN_NAMES;

    if (open_names_are_ready())
        return;
    struct named_frame *items = capacity <= MOST_OPEN_NAMES
                                    ? arena_allocate(&stack->arena, capacity * sizeof *items)
                                    : NULL;

    if (items == NULL) {
        store_note_loss(capacity <= MOST_OPEN_NAMES ? TRACE_LOSS_MEMORY : TRACE_LOSS_DEPTH, 0);
        return;
    }
    for (uint32_t i = 0; i < open->count; i++)
        items[i] = open->items[i];
    open->items = items;
    open->capacity = capacity;
}

static void drop_anchors(struct named_frame *named, const struct caller *caller)
{
    struct site site;
    struct walker walker = walk_from(caller, &site);
    struct machine_frame frame;

    named->caller = walker.at;
    named->anchor_count = 0;
    named->end = caller->sp;
    while (named->anchor_count < MOST_ANCHORS && walker_step(&walker, &frame)) {
        named->anchors[named->anchor_count++] =
            (struct anchor){frame.end, frame.return_address, frame.function, site.address};
        named->end = frame.end;
    }
}

// The place is taken before it is filled, so that a signal handler uses the next one. A handler may
// also move the list.
void open_names_add(const struct caller *caller, struct wanted wanted)
{
    struct named_frames *open = open_names();
    uint32_t index = open->count;
    struct named_frame *items;

    if (index >= open->capacity || open->unkept != 0) {
        open->unkept++;
        return;
    }
    open->count = index + 1;
    do {
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        items = open->items;
        items[index].name = wanted.name;
        items[index].code = wanted.code;
        drop_anchors(&items[index], caller);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    } while (items != open->items);
}

void open_names_remove(struct wanted wanted)
{
    struct named_frames *open = open_names();
    uint32_t count = open->count, after = count;

    if (open->unkept != 0) {
        open->unkept--;
        return;
    }
    while (after > 0 &&
           !wanted_is(wanted, open->items[after - 1].name, open->items[after - 1].code))
        after--;
    if (after == 0)
        return;
    uint32_t kept = after - 1;

    for (; after < count; after++) {
        if (wanted.code == 0 || open->items[after].code == 0)
            open->items[kept++] = open->items[after];
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    open->count = kept;
}

static void keep_first(struct named_frames *open, uint32_t count)
{
    if (count < open->count) {
        open->count = count;
        open->unkept = 0;
    }
}

static bool may_be_left_for(const struct caller *target)
{
    const struct named_frames *open = open_names();

    if (open->count == 0)
        return false;
    const struct named_frame *top = &open->items[open->count - 1];

    return (top->anchor_count != 0 ? top->anchors[0].end : top->end) <= target->sp &&
           slow_path_has_room();
}

// The stack that the exception left is gone. So one that a callee of the catcher began is taken to
// have been left, though that callee may have returned before. A handler may lie in a cold part of
// its function, so functions are not compared.
static bool is_below(const struct named_frame *named, const struct machine_frame *catcher)
{
    for (uint32_t i = 0; i < named->anchor_count; i++) {
        if (named->anchors[i].end == catcher->end &&
            named->anchors[i].return_address == catcher->return_address)
            return i > 0;
    }
    return named->end + (named->anchor_count == 0) <= catcher->sp;
}

static void end_those_below(const struct caller *catcher)
{
    struct named_frames *open = open_names();
    uint32_t count = open->count;
    struct site site;
    struct walker walker = walk_from(catcher, &site);
    struct machine_frame frame = {.sp = catcher->sp};

    walker_step(&walker, &frame);
    while (count > 0 && is_below(&open->items[count - 1], &frame))
        count--;
    keep_first(open, count);
}

void open_names_after_catch(const struct caller *catcher)
{
    if (may_be_left_for(catcher))
        end_those_below(catcher);
}

// A walk that ends at a root without meeting the target shows a jump to another stack.
__attribute__((noinline)) void open_names_before_jump(const struct caller *target)
{
    if (!may_be_left_for(target))
        return;
    struct named_frames *open = open_names();
    uint32_t count = open->count;
    struct site site;
    struct walker walker = walk_from(&CALLER(), &site);
    struct machine_frame frame;

    for (size_t frames = 0; frames < LONGEST_JUMP && walker_step(&walker, &frame); frames++) {
        if (frame.sp <= target->sp && target->sp < frame.end) {
            keep_first(open, count);
            return;
        }
        while (count > 0 && named_frame_is_in(&open->items[count - 1], &frame))
            count--;
    }
    if (!walker.ended)
        end_those_below(target);
}
