#include "runtime/heap/mappings.h"

#include <sys/auxv.h>

#include "runtime/os/seccomp.h"
#include "runtime/os/system.h"
#include "runtime/probes/buffer.h"
#include "runtime/probes/startup.h"
#include "runtime/probes/unseen.h"
#include "runtime/process/thread.h"

enum {
    PAGES_IN_QUESTION = 4096,
    // How long to rest after a look, which then costs about a hundredth of the time.
    REST_MICROSECONDS_FOR_QUESTION = 100,
    PAGES_FOR_MICROSECOND_OF_REST = 4,
    MODULES_REMEMBERED = 64,
};

// Allocators that are often linked into a program under other names than malloc's.
static const char *const copies[] = {
    "je_malloc", "je_mallocx", "_rjem_malloc", "_rjem_mallocx", "mallocx", "mi_malloc",
    "tc_malloc", "rpmalloc",   "GC_malloc",    "malloc",        NULL};

struct range {
    uintptr_t start, end, caller;
    bool is_pool; // that reports its blocks
};

static struct mappings {
    struct lock lock;
    // They do not overlap. The highest is first, as the kernel hands addresses out downwards.
    BUFFER(struct range) ranges;
    uint64_t bytes;
    uint64_t inherited, reported; // resident bytes
    uint64_t due_ticks;
    unsigned generation; // of the trace, or 0 before the first
    const struct module *allocator, *searched[MODULES_REMEMBERED];
} own;

// The first that starts below `address`.
static size_t index_below(uintptr_t address)
{
    size_t low = 0, high = own.ranges.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (own.ranges.items[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct range range)
{
    size_t index = index_below(range.start);

    if (range.start >= range.end || !buffer_reserve(&own.ranges, own.ranges.count + 1))
        return;
    for (size_t at = own.ranges.count++; at > index; at--)
        own.ranges.items[at] = own.ranges.items[at - 1];
    own.ranges.items[index] = range;
    own.bytes += range.end - range.start;
}

// Returns the `caller` of what it erased, or 0.
static uintptr_t erase(uintptr_t start, uintptr_t end)
{
    struct range *ranges = own.ranges.items;
    size_t first = index_below(end), last = first;

    for (; last < own.ranges.count && ranges[last].end > start; last++)
        own.bytes -= ranges[last].end - ranges[last].start;
    if (first == last)
        return 0;
    struct range highest = ranges[first], lowest = ranges[last - 1];

    while (last < own.ranges.count)
        ranges[first++] = ranges[last++];
    own.ranges.count = first;
    insert((struct range){end, highest.end, highest.caller, highest.is_pool});
    insert((struct range){lowest.start, start, lowest.caller, lowest.is_pool});
    return lowest.caller;
}

// A lower bound: it takes ever longer strides through what is only reserved, which may be
// terabytes.
static uint64_t count_resident_pages(uintptr_t page, uintptr_t end, uint64_t *rest)
{
    static unsigned char answers[PAGES_IN_QUESTION];
    uint64_t size = getauxval(AT_PAGESZ), resident = 0;

    for (uintptr_t last_used = page; page < end;) {
        size_t count = end - page < PAGES_IN_QUESTION ? end - page : PAGES_IN_QUESTION, found = 0;
        bool is_answered = SYSTEM(mincore, page * size, count * size, answers) == 0;

        for (size_t i = 0; is_answered && i < count; i++)
            found += answers[i] & 1;
        *rest += REST_MICROSECONDS_FOR_QUESTION + count / PAGES_FOR_MICROSECOND_OF_REST;
        resident += found;
        page += count;
        last_used = found != 0 ? page : last_used;
        if (end - page > (page - last_used) / 4 + PAGES_IN_QUESTION)
            page += (page - last_used) / 4;
    }
    return resident;
}

static uint64_t count_resident_bytes(void)
{
    const struct range *ranges = own.ranges.items;
    uint64_t size = getauxval(AT_PAGESZ), pages = 0, rest = 0;

    for (size_t i = 0; own.bytes >= TRACE_LEAST_UNSEEN_BYTES && i < own.ranges.count; i++) {
        uintptr_t end = ranges[i].end;

        if (ranges[i].is_pool)
            continue;
        while (i + 1 < own.ranges.count && ranges[i + 1].end == ranges[i].start &&
               !ranges[i + 1].is_pool && end - ranges[i + 1].start <= PAGES_IN_QUESTION * size)
            i++;
        pages += count_resident_pages(ranges[i].start / size, (end + size - 1) / size, &rest);
    }
    own.due_ticks = clock_now() + clock_ticks_in(rest);
    return pages * size;
}

// Before the last look, only growth by a quarter is worth a segment.
static void look(bool is_last)
{
    if (!generation_is_current(own.generation) || (!is_last && clock_now() < own.due_ticks))
        return;
    bool can_ask = seccomp_allows(SYS_mincore, (const long[6]){0});
    uint64_t resident = can_ask ? count_resident_bytes() : own.bytes;
    uint64_t bytes = resident > own.inherited ? resident - own.inherited : 0;

    if (bytes < TRACE_LEAST_UNSEEN_BYTES ||
        bytes <= own.reported + (is_last ? 0 : own.reported / 4))
        return;
    own.reported = bytes;
    unseen_store((struct unseen){
        TRACE_PROBE_HEAP, can_ask ? TRACE_UNSEEN_RESIDENT : TRACE_UNSEEN_MAPPED, .bytes = bytes});
}

// Returns whether the caller is other than the allocator.
static bool check_caller(uintptr_t caller)
{
    struct module *module = module_at(caller);

    if (module == NULL || module == own.allocator)
        return module == NULL;
    if (own.searched[module->identity % MODULES_REMEMBERED] != module)
        unseen_look_for_copy(TRACE_PROBE_HEAP, module, copies);
    own.searched[module->identity % MODULES_REMEMBERED] = module;
    return true;
}

void mappings_start(uintptr_t allocator)
{
    bool is_forked = own.generation != 0;

    if (is_forked && own.lock.state != 0) // another thread of the parent was changing them
        own = (struct mappings){0};
    lock_acquire(&own.lock);
    own.allocator = module_at(allocator);
    for (size_t i = own.ranges.count; !is_forked && i-- > 0;) {
        if (!check_caller(own.ranges.items[i].caller))
            erase(own.ranges.items[i].start, own.ranges.items[i].end);
    }
    own.inherited = is_forked ? count_resident_bytes() : 0;
    own.reported = 0;
    own.generation = process.generation;
    lock_release(&own.lock);
}

void mappings_add(uintptr_t start, uintptr_t end, uintptr_t caller)
{
    lock_acquire(&own.lock);
    erase(start, end);
    if (own.generation == 0 || check_caller(caller))
        insert((struct range){start, end, caller, false});
    lock_release(&own.lock);
}

uintptr_t mappings_remove(uintptr_t start, uintptr_t end)
{
    lock_acquire(&own.lock);
    look(false);
    uintptr_t caller = erase(start, end);

    lock_release(&own.lock);
    return caller;
}

// A pool may touch its memory well before it reports a block.
static void explain(struct range *range)
{
    if (range->is_pool)
        return;
    range->is_pool = true;
    if (own.reported == 0)
        return;
    uint64_t size = getauxval(AT_PAGESZ), rest = 0, bytes = range->end - range->start;

    if (seccomp_allows(SYS_mincore, (const long[6]){0}))
        bytes =
            count_resident_pages(range->start / size, (range->end + size - 1) / size, &rest) * size;
    own.reported -= bytes < own.reported ? bytes : own.reported;
    unseen_store((struct unseen){TRACE_PROBE_HEAP, TRACE_UNSEEN_EXPLAINED, .bytes = bytes});
}

void mappings_note_pool(uintptr_t address)
{
    lock_acquire(&own.lock);
    size_t index = index_below(address + 1);

    if (index < own.ranges.count && own.ranges.items[index].end > address)
        explain(&own.ranges.items[index]);
    lock_release(&own.lock);
}

bool mappings_are_none(void)
{
    return __atomic_load_n(&own.bytes, __ATOMIC_RELAXED) == 0;
}

// A stack that the program mapped for a coroutine is no heap.
static void forget_own_stack(void)
{
    uintptr_t sp = hot.thread == NULL       ? 0
                   : frame_is_base(hot.top) ? hot.thread->last_sp
                                            : hot.top->sp;
    size_t index = index_below(sp);

    if (index < own.ranges.count && own.ranges.items[index].end > sp)
        erase(own.ranges.items[index].start, own.ranges.items[index].end);
}

void mappings_review(bool is_last)
{
    if (mappings_are_none())
        return;
    lock_acquire(&own.lock);
    forget_own_stack();
    look(is_last);
    lock_release(&own.lock);
}

void mappings_hold(void)
{
    lock_acquire(&own.lock);
}

void mappings_let_go(void)
{
    lock_release(&own.lock);
}

bool mappings_find(uintptr_t *start, uintptr_t *end)
{
    size_t index = index_below(*start + 1);

    if (index == own.ranges.count || own.ranges.items[index].end <= *start) {
        if (index-- == 0)
            return false;
    }
    struct range range = own.ranges.items[index];

    *start = range.start > *start ? range.start : *start;
    *end = range.end < *end ? range.end : *end;
    return *start < *end;
}
