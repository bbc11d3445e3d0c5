#include "runtime/probes/unwinding.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/os/system.h"
#include "trace_format.h"

enum {
    FIRST_STEPS = 32,
    FIRST_SITES = 64,
    // Even an unchanged stack costs a read for each frame. One with more keeps only its inner end.
    MOST_STEPS = 16384,
    STEPS_IF_TOO_DEEP = 64,
    LARGEST_OWN_STACK = 256 << 20,
    WRAPPER_LIBRARIES = 2,
};

// The part of the thread's own stack that is known to be readable. It stays so while the thread
// lives, which cannot be said of a fiber's. Nothing at or below `floor` belongs to it.
static THREAD_LOCAL struct {
    uintptr_t floor, low, high;
} own;

static uintptr_t wrappers[WRAPPER_LIBRARIES];

void unwinding_leave_out(uintptr_t address)
{
    static unsigned count;

    wrappers[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % WRAPPER_LIBRARIES] = address;
}

// The kernel puts the auxiliary vector's data above the first thread's frames, and glibc puts
// another thread's descriptor above its own.
__attribute__((noinline)) static bool widen_own_stack(uintptr_t sp)
{
    if (own.high == 0) {
        bool is_first = SYSTEM(gettid, 0) == SYSTEM(getpid, 0);
        uintptr_t top = is_first ? getauxval(AT_RANDOM) : arch_thread_pointer();

        own.floor = top > LARGEST_OWN_STACK ? top - LARGEST_OWN_STACK : 0;
        own.low = own.high = top;
    }
    if (sp <= own.floor || sp >= own.high)
        return false;
    // Upward: to ask about a page below the stack pointer could make the stack grow.
    for (uintptr_t page = sp - sp % SMALLEST_PAGE; page < own.low; page += SMALLEST_PAGE) {
        if (!system_is_readable(page > sp ? page : sp)) {
            own.floor = page;
            return false;
        }
    }
    own.low = sp - sp % SMALLEST_PAGE;
    return true;
}

static bool is_on_own_stack(uintptr_t sp)
{
    return sp - own.low < own.high - own.low || widen_own_stack(sp);
}

// The site's slot, or the empty one in which it belongs.
HOT_INLINE struct site *site_slot(const struct unwinding *unwinding, uintptr_t address)
{
    for (uint64_t index = address * TRACE_HASH_SEED >> 32;; index++) {
        struct site *site = &unwinding->sites[index & (unwinding->site_capacity - 1)];

        if (LIKELY(site->address == address) || site->address == 0)
            return site;
    }
}

static bool make_room_for_site(struct unwinding *unwinding)
{
    const struct site *old = unwinding->sites;
    uint32_t old_capacity = unwinding->site_capacity;

    if (2 * unwinding->site_count < old_capacity)
        return true;
    uint32_t capacity = old_capacity != 0 ? 2 * old_capacity : FIRST_SITES;
    struct site *sites = arena_allocate(unwinding->arena, capacity * sizeof *sites);

    if (sites == NULL)
        return false;
    unwinding->sites = sites;
    unwinding->site_capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old[i].address != 0)
            *site_slot(unwinding, old[i].address) = old[i];
    }
    return true;
}

// A site that cannot be learned has no rule, and so ends the walk.
__attribute__((noinline)) static const struct site *learn_site(struct unwinding *unwinding,
                                                               uintptr_t address)
{
    static const struct site unknown;

    if (unwinding->source == NULL || !make_room_for_site(unwinding)) {
        unwinding->lacks_something = true;
        return &unknown;
    }
    struct site *site = site_slot(unwinding, address);

    *site = *walker_site(unwinding->source, address);
    unwinding->site_count++;
    for (size_t i = 0; i < WRAPPER_LIBRARIES && site->module != NULL; i++)
        site->is_profiler |= wrappers[i] >= site->module->start && wrappers[i] < site->module->end;
    return site;
}

static const struct site *find_site(void *state, uintptr_t address)
{
    struct unwinding *unwinding = state;
    const struct site *site = site_slot(unwinding, address);

    return LIKELY(site->address == address) ? site : learn_site(unwinding, address);
}

// Whether the walker's last step, by `rule`, read two words at most. Notes which.
static bool note_slots(struct step *step, const struct frame_rule *rule, uintptr_t end)
{
    uintptr_t pc_slot = end + rule->return_address.offset, fp_slot = end + rule->fp.offset;
    bool saves_fp = rule->fp.place == SAVED_AT_END;

    step->pc_slot = (const uintptr_t *)pc_slot;
    step->fp_slot = saves_fp ? (const uintptr_t *)fp_slot : NULL;
    return (rule->base == BASE_SP || rule->base == BASE_FP) && !step->interrupted &&
           rule->return_address.place == SAVED_AT_END &&
           (saves_fp ? fp_slot >= step->at.sp && fp_slot < end
                     : rule->fp.place == SAVED_IN_REGISTER);
}

// Describes the frame that the walker is at, and leaves it. An outermost step `is_plain` if it read
// nothing.
static enum walk_ending take_step(struct unwinding *unwinding, struct walker *walker,
                                  struct step *step)
{
    *step = (struct step){.at = walker->at, .interrupted = walker->interrupted};
    // A made context's function returns to an address that is no frame's.
    if (walker->at.pc <= 1 || walker->at.pc == walker->context_exit) {
        step->kind = STEP_OF_PROFILER;
        step->is_plain = true;
        return WALK_AT_ROOT;
    }
    const struct site *site = find_site(unwinding, step_address(step));
    struct machine_frame frame;

    if (site->returns_from_signal && !walker->interrupted) {
        step->kind = STEP_OF_SIGNAL;
        return walker_cross_signal(walker) ? WALK_GOES_ON : WALK_CUT;
    }
    step->kind = site->is_profiler ? STEP_OF_PROFILER : STEP_OF_PROGRAM;
    if (site->rule.function == 0 || site->rule.return_address.place == SAVED_NOWHERE) {
        step->is_plain = true;
        return site->rule.function == 0 ? WALK_CUT : WALK_AT_ROOT;
    }
    if (!walker_step(walker, &frame))
        return WALK_CUT;
    if (extent_is_in_frame(unwinding->until, frame.sp, frame.end))
        return WALK_AT_CALL;
    step->is_plain = note_slots(step, &site->rule, frame.end);
    return WALK_GOES_ON;
}

HOT_INLINE bool is_at(const struct walker *walker, const struct step *step)
{
    return walker->at.sp == step->at.sp && walker->at.pc == step->at.pc &&
           walker->at.fp == step->at.fp && walker->at.link == step->at.link &&
           walker->interrupted == step->interrupted;
}

__attribute__((noinline)) static bool leads_as_before(struct unwinding *unwinding,
                                                      struct walker walker, const struct step *step)
{
    walker.at = step->at;
    walker.interrupted = step->interrupted;
    walker.spare = 0;
    enum walk_ending ending = take_step(unwinding, &walker, &(struct step){0});

    return step == unwinding->steps ? ending == unwinding->ending
                                    : ending == WALK_GOES_ON && is_at(&walker, step - 1);
}

// Goes outward from the innermost kept step, and drops all up to the first that now leads
// elsewhere. Returns whether none did. A return address alone could be a stale one, in a frame that
// alloca has made larger; so the frame pointer is compared too.
static bool kept_steps_hold(struct unwinding *unwinding, const struct walker *walker)
{
    const struct step *first = unwinding->steps, *step = first + unwinding->count - 1;

    for (; step > first; step--) {
        if (LIKELY(step->is_plain) ? arch_plain_address(*step->pc_slot) != step[-1].at.pc ||
                                         (step->fp_slot != NULL && *step->fp_slot != step[-1].at.fp)
                                   : !leads_as_before(unwinding, *walker, step))
            break;
    }
    if (step == first && (step->is_plain || leads_as_before(unwinding, *walker, step)))
        return true;
    unwinding->count = (uint32_t)(step - first);
    return false;
}

static bool meets_kept_steps(struct unwinding *unwinding, const struct walker *walker)
{
    const struct step *steps = unwinding->steps;

    while (unwinding->count > 0 && steps[unwinding->count - 1].at.sp < walker->at.sp)
        unwinding->count--;
    return unwinding->count > 0 && is_at(walker, &steps[unwinding->count - 1]) &&
           kept_steps_hold(unwinding, walker);
}

// While a walk goes on, its `fresh` steps lie at the array's far end.
static bool add_room_for_steps(struct unwinding *unwinding, uint32_t fresh)
{
    uint32_t capacity = unwinding->capacity != 0 ? 2 * unwinding->capacity : FIRST_STEPS;
    struct step *steps = unwinding->source != NULL
                             ? arena_allocate(unwinding->arena, capacity * sizeof *steps)
                             : NULL;

    if (steps == NULL)
        return false;
    for (uint32_t i = 0; i < unwinding->count; i++)
        steps[i] = unwinding->steps[i];
    for (uint32_t i = 1; i <= fresh; i++)
        steps[capacity - i] = unwinding->steps[unwinding->capacity - i];
    unwinding->steps = steps;
    unwinding->capacity = capacity;
    return true;
}

static bool walk(struct unwinding *unwinding, struct walker *walker)
{
    uintptr_t start = walker->at.sp;
    bool is_too_deep = start <= unwinding->too_deep_at && walker->copy != NULL;
    uint32_t fresh = 0, most = is_too_deep ? STEPS_IF_TOO_DEEP : MOST_STEPS;
    enum walk_ending ending = WALK_GOES_ON;

    while (ending == WALK_GOES_ON && !meets_kept_steps(unwinding, walker)) {
        if (unwinding->count + fresh == unwinding->capacity &&
            !add_room_for_steps(unwinding, fresh))
            return false;
        struct step *step = &unwinding->steps[unwinding->capacity - ++fresh];

        ending = take_step(unwinding, walker, step);
        if (ending == WALK_GOES_ON && fresh == most) {
            step->is_plain = false; // so it never holds
            ending = WALK_CUT;
        }
    }
    if (unwinding->lacks_something)
        return false;
    if (ending != WALK_GOES_ON) {
        unwinding->count = 0;
        unwinding->ending = ending;
    }
    if (unwinding->steps_with_paths > unwinding->count)
        unwinding->steps_with_paths = unwinding->count;
    for (; fresh > 0; fresh--)
        unwinding->steps[unwinding->count++] = unwinding->steps[unwinding->capacity - fresh];
    if (unwinding->count >= MOST_STEPS && walker->copy != NULL)
        unwinding->too_deep_at = start;
    return true;
}

static struct walker walker_from(struct unwinding *unwinding, const struct caller *caller)
{
    return (struct walker){.find_site = find_site,
                           .sites = unwinding,
                           .context_exit = walker_context_exit(),
                           .at = {caller->return_address, caller->sp, caller->fp, 0},
                           .readable_page = (caller->sp - 1) / SMALLEST_PAGE};
}

// On the thread's own stack the walker reads as from a copy, and need not ask the kernel. Only
// steps from there are kept.
bool unwinding_walk(struct unwinding *unwinding, const struct caller *caller,
                    struct frame_extent until, struct site_cache *source)
{
    struct walker walker = walker_from(unwinding, caller);

    unwinding->source = source;
    unwinding->lacks_something = false;
    if (UNLIKELY(unwinding->sites == NULL) && (source == NULL || !make_room_for_site(unwinding)))
        return false;
    if (until.sp != unwinding->until.sp || until.end != unwinding->until.end ||
        !unwinding->may_keep)
        unwinding->count = 0;
    unwinding->until = until;
    unwinding->may_keep = is_on_own_stack(caller->sp);
    if (LIKELY(unwinding->may_keep)) {
        walker.copy = (const char *)caller->sp;
        walker.copy_start = caller->sp;
        walker.copy_size = own.high - caller->sp;
        bool is_done = walk(unwinding, &walker);

        if (LIKELY(walker.beyond_copy == 0))
            return is_done;
        walker = walker_from(unwinding, caller);
    }
    unwinding->may_keep = false;
    unwinding->count = 0;
    return walk(unwinding, &walker);
}

void unwinding_forget(struct unwinding *unwinding)
{
    if (unwinding->site_count != 0)
        memset(unwinding->sites, 0, unwinding->site_capacity * sizeof *unwinding->sites);
    unwinding->site_count = unwinding->count = 0;
    unwinding->too_deep_at = 0;
}
