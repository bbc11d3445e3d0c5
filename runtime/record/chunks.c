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
    DOUBLINGS = 9, // from the smallest to the largest
};

// A ring's finished chunks, oldest first.
struct place {
    struct trace_chunk *chunk;
    struct place *next;
};

static struct ring {
    struct lock lock;
    struct arena arena;
    struct place *first, *last, *spare;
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
    __atomic_fetch_add(&ring.size, chunk->segment.size, __ATOMIC_RELAXED);
    return chunk;
}

static struct trace_chunk *reuse_oldest(void)
{
    lock_acquire(&ring.lock);
    struct place *place = ring.first;
    struct trace_chunk *chunk = place != NULL ? place->chunk : NULL;

    if (place != NULL) {
        ring.first = place->next;
        place->next = ring.spare;
        ring.spare = place;
    }
    lock_release(&ring.lock);
    if (chunk != NULL) {
        __atomic_store_n(&chunk->thread, 0, __ATOMIC_SEQ_CST);
        memset(chunk + 1, 0, chunk->segment.size - sizeof *chunk);
    }
    return chunk;
}

static struct trace_chunk *take_from_ring(void)
{
    bool has_room = __atomic_load_n(&ring.size, __ATOMIC_RELAXED) + RING_CHUNK <=
                    settings.timeline.ring_mb << 20;
    struct trace_chunk *chunk = has_room ? create(RING_CHUNK) : NULL;

    chunk = chunk != NULL ? chunk : reuse_oldest();
    return chunk != NULL || has_room ? chunk : create(RING_CHUNK); // each running thread needs one
}

struct trace_chunk *chunks_take(uint32_t thread, uint32_t number)
{
    struct trace_chunk *chunk =
        settings.timeline.ring_mb != 0
            ? take_from_ring()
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
    lock_acquire(&ring.lock);
    struct place *place = ring.spare;

    if (place != NULL)
        ring.spare = place->next;
    else
        place = arena_allocate(&ring.arena, sizeof *place);
    if (place != NULL) {
        *place = (struct place){chunk, NULL};
        *(ring.first != NULL ? &ring.last->next : &ring.first) = place;
        ring.last = place;
    }
    lock_release(&ring.lock);
}
