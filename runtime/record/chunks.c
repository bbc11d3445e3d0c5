#include "runtime/record/chunks.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/settings/settings.h"
#include "runtime/store/first_page.h"
#include "runtime/store/store.h"

enum {
    RING_CHUNK = 32 << 10,
    FEW_CHUNKS = 2, // a slow call in no more is kept before any other
    DOUBLINGS = 9,  // from the smallest to the largest
};

// One of a ring's chunks. Its owner is copied here, as the program could overwrite the trace.
struct place {
    struct trace_chunk *chunk;
    struct place *next; // in its list
    uint32_t thread, number;
    uint32_t keepers; // the slow calls that it has a part of
    int64_t worth;    // the most that any has said
};

struct places {
    struct place *first, *last;
    size_t count;
};

static struct ring {
    struct lock lock;
    struct arena arena;
    struct places in_use;
    struct places finished; // the oldest first
    struct places kept;     // whose turn has passed: they are not in `size`
    uint64_t size;
} ring;

void chunks_start_process(void)
{
    ring = (struct ring){0};
}

static struct trace_chunk *create(size_t size)
{
    static const union {
        struct trace_chunk head;
        char bytes[SMALLEST_CHUNK];
    } empty = {.head.segment.type = TRACE_SEGMENT_TIMELINE};
    struct trace_chunk *chunk = store_append(&empty.head.segment, sizeof empty, size);

    if (chunk == NULL)
        return NULL;
    for (size_t offset = sizeof empty; offset < chunk->segment.size; offset += SMALLEST_PAGE)
        ((volatile char *)chunk)[offset] = 0;
    ((volatile char *)chunk)[chunk->segment.size - 1] = 0;
    return chunk;
}

static void append(struct places *list, struct place *place)
{
    place->next = NULL;
    *(list->first != NULL ? &list->last->next : &list->first) = place;
    list->last = place;
    list->count++;
}

// The one after `before`; or with NULL, the first.
static struct place *take_after(struct places *list, struct place *before)
{
    struct place **link = before != NULL ? &before->next : &list->first, *place = *link;

    *link = place->next;
    list->last = list->last == place ? before : list->last;
    list->count--;
    return place;
}

static size_t chunks_in_ring(void)
{
    return (settings.timeline.ring_mb << 20) / RING_CHUNK;
}

// Of equals, the oldest: a call's last chunks can be read without its first.
static struct place *take_least_worth(void)
{
    struct place *before = NULL, *least = ring.kept.first;

    for (struct place *place = least; place->next != NULL; place = place->next) {
        if (place->next->worth < least->worth) {
            before = place;
            least = place->next;
        }
    }
    return take_after(&ring.kept, before);
}

// With the lock. NULL if there is none to use again, or if the ring has room for a new one.
static struct place *take_oldest(bool may_grow)
{
    while (ring.finished.first != NULL &&
           !(may_grow && ring.size + RING_CHUNK <= settings.timeline.ring_mb << 20)) {
        struct place *place = take_after(&ring.finished, NULL);

        if (place->keepers == 0)
            return place;
        append(&ring.kept, place);
        if (ring.kept.count > chunks_in_ring() || !may_grow)
            return take_least_worth();
        ring.size -= RING_CHUNK;
    }
    return NULL;
}

static struct trace_chunk *reuse(uint32_t thread, uint32_t number, bool may_grow)
{
    lock_acquire(&ring.lock);
    struct place *place = take_oldest(may_grow);

    if (place != NULL) {
        *place = (struct place){place->chunk, .thread = thread, .number = number};
        append(&ring.in_use, place);
    }
    lock_release(&ring.lock);
    if (place == NULL)
        return NULL;
    __atomic_store_n(&place->chunk->thread, 0, __ATOMIC_SEQ_CST);
    arch_clear(place->chunk + 1, place->chunk->segment.size - sizeof *place->chunk);
    return place->chunk;
}

// Each running thread needs one, whatever the ring's size.
static struct trace_chunk *take_from_ring(uint32_t thread, uint32_t number)
{
    struct trace_chunk *chunk = reuse(thread, number, true);

    if (chunk != NULL)
        return chunk;
    if ((chunk = create(RING_CHUNK)) == NULL)
        return reuse(thread, number, false);
    lock_acquire(&ring.lock);
    struct place *place = arena_allocate(&ring.arena, sizeof *place);

    if (place != NULL) {
        *place = (struct place){chunk, .thread = thread, .number = number};
        append(&ring.in_use, place);
    }
    ring.size += chunk->segment.size;
    lock_release(&ring.lock);
    return chunk;
}

struct trace_chunk *chunks_take(uint32_t thread, uint32_t number)
{
    struct trace_chunk *chunk =
        settings.timeline.ring_mb != 0
            ? take_from_ring(thread, number)
            : create((size_t)SMALLEST_CHUNK << (number > DOUBLINGS ? DOUBLINGS : number - 1));

    if (chunk != NULL) {
        chunk->number = number;
        __atomic_store_n(&chunk->thread, thread, __ATOMIC_RELEASE);
    }
    return chunk;
}

// The file keeps its pages, which need not stay in the program's resident memory.
static void let_go_of_pages(const struct trace_chunk *chunk)
{
    uintptr_t mask = ARCH_LARGEST_PAGE - 1, start = ((uintptr_t)chunk + mask) & ~mask;
    uintptr_t end = ((uintptr_t)chunk + chunk->segment.size) & ~mask;

    if (start < end && !(first_page_flags() & TRACE_PROCESS_BUFFERED))
        SYSTEM(madvise, start, end - start, MADV_DONTNEED);
}

void chunks_give_back(struct trace_chunk *chunk)
{
    if (settings.timeline.ring_mb == 0) {
        let_go_of_pages(chunk);
        return;
    }
    struct place *before = NULL;

    lock_acquire(&ring.lock);
    for (struct place *place = ring.in_use.first; place != NULL; place = (before = place)->next) {
        if (place->chunk == chunk) {
            append(&ring.finished, take_after(&ring.in_use, before));
            break;
        }
    }
    lock_release(&ring.lock);
}

// `worth` is negative to let them go.
static void mark(struct places *list, struct chunk_span span, int64_t worth)
{
    for (struct place *place = list->first; place != NULL; place = place->next) {
        if (place->thread != span.thread || place->number - span.first > span.last - span.first)
            continue;
        place->keepers += worth >= 0 ? 1 : -1;
        place->worth = place->keepers == 0 ? 0 : worth > place->worth ? worth : place->worth;
    }
}

static void mark_all(struct chunk_span span, int64_t worth)
{
    lock_acquire(&ring.lock);
    mark(&ring.in_use, span, worth);
    mark(&ring.finished, span, worth);
    mark(&ring.kept, span, worth);
    for (struct place *before = NULL, *place = ring.kept.first, *next; place != NULL;
         place = next) {
        next = place->next;
        if (place->keepers != 0) {
            before = place;
            continue;
        }
        take_after(&ring.kept, before)->next = ring.finished.first;
        ring.finished.last = ring.finished.first != NULL ? ring.finished.last : place;
        ring.finished.first = place;
        ring.finished.count++;
        ring.size += RING_CHUNK;
    }
    lock_release(&ring.lock);
}

struct chunk_span chunks_keep(struct chunk_span span, int64_t duration)
{
    if (span.last - span.first >= chunks_in_ring())
        span.first = span.last + 1 - (uint32_t)chunks_in_ring();
    mark_all(span, span.last - span.first < FEW_CHUNKS ? INT64_MAX : duration);
    return span;
}

void chunks_let_go(struct chunk_span span)
{
    if (span.thread != 0)
        mark_all(span, -1);
}
