#include "runtime/code/stubs.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/os/attributes.h"
#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/store/extents.h"
#include "runtime/store/first_page.h"
#include "runtime/store/store.h"
#include "trace_control.h"

enum {
    PAGE = 4096,
    STUB_SIZE = 64, // one that keeps r11 takes the places of two
    AREA_SIZE = 256 << 10,
    // An area's first page holds the key, and its first stub's place the jumps to the hooks.
    AREA_STUBS = (AREA_SIZE - PAGE) / STUB_SIZE,
    FAR_JUMP_SIZE = 16,
    MOST_AREAS = STUBS_IN_CLASS(SIZE_CLASSES - 1) / AREA_STUBS,
    PLACES_TRIED = 64,
    LOWEST_ADDRESS = 1 << 20,
};

// As in .eh_frame: throughout an area, the return address is on top of the stack.
struct unwind_table {
    uint8_t common[24];
    uint32_t size, distance_to_common;
    uintptr_t start, length;
    uint32_t end;
    void *libgccs_own[8];
};

struct stub_area {
    uintptr_t start;
    uint32_t used;
    bool is_registered;
    struct stub *stubs;
    struct unwind_table *table;
};

// An area is whole before `area_count` takes it in, and a stub before `used` does.
static struct stub_area areas[MOST_AREAS];
static uint32_t area_count;

static struct first_page *key_page;
static struct stub_storage storage;

static uintptr_t address_of(const struct stub_area *area, uint32_t number)
{
    return area->start + PAGE + (uintptr_t)number * STUB_SIZE;
}

static const struct stub_area *area_at(uintptr_t address)
{
    for (uint32_t i = __atomic_load_n(&area_count, __ATOMIC_ACQUIRE); i-- > 0;) {
        if (address - areas[i].start < AREA_SIZE)
            return &areas[i];
    }
    return NULL;
}

const struct stub *stubs_find(uintptr_t address)
{
    const struct stub_area *area = area_at(address);

    return area != NULL ? &area->stubs[(address - address_of(area, 0)) / STUB_SIZE] : NULL;
}

bool stubs_hold(uintptr_t address)
{
    return area_at(address) != NULL;
}

uint64_t stubs_key(void)
{
    return key_page != NULL ? __atomic_load_n(&key_page->control.changes, __ATOMIC_SEQ_CST) : 0;
}

void stubs_change_key(void)
{
    if (key_page != NULL)
        __atomic_fetch_add(&key_page->control.changes, TRACE_CONTROL_STEP, __ATOMIC_SEQ_CST);
}

unsigned stubs_size_class(void)
{
    uint32_t needed = __atomic_load_n(&area_count, __ATOMIC_SEQ_CST) * AREA_STUBS;
    unsigned size_class = 0;

    while (STUBS_IN_CLASS(size_class) < needed)
        size_class++;
    return size_class;
}

void stubs_visit(void (*visit)(const struct stub *stub, void *context), void *context)
{
    for (uint32_t i = __atomic_load_n(&area_count, __ATOMIC_ACQUIRE); i-- > 0;) {
        for (uint32_t n = __atomic_load_n(&areas[i].used, __ATOMIC_ACQUIRE); n-- > 1;)
            visit(&areas[i].stubs[n], context);
    }
}

void stubs_register_unwind_tables(void)
{
    extern EXPORT void __register_frame_info(const void *table, void *own) __attribute__((weak));

    for (uint32_t i = __atomic_load_n(&area_count, __ATOMIC_ACQUIRE); i-- > 0;) {
        struct unwind_table *table = areas[i].table;

        if (__register_frame_info == NULL ||
            __atomic_exchange_n(&areas[i].is_registered, true, __ATOMIC_RELAXED))
            continue;
        *table = (struct unwind_table){
            // Its size and id; version 1; the factors 1 and -8; the return address's register, 16;
            // the frame ends at rsp + 8, and that address lies just below.
            .common = {20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1},
            .size = offsetof(struct unwind_table, end) -
                    offsetof(struct unwind_table, distance_to_common),
            .distance_to_common = offsetof(struct unwind_table, distance_to_common),
            .start = areas[i].start,
            .length = AREA_SIZE};
        __register_frame_info(table, table->libgccs_own);
    }
}

// Maps a shared page a second time: at `address`, or anywhere if that is 0.
static long map_again(const void *page, uintptr_t address)
{
    return SYSTEM(mremap, page, 0, PAGE, MREMAP_MAYMOVE | (address != 0 ? MREMAP_FIXED : 0),
                  address);
}

static bool open_area(const struct stub_area *area)
{
    struct trace_stubs segment = {
        {.type = TRACE_SEGMENT_STUBS}, area->start, area->start + AREA_SIZE};

    if (key_page == NULL || map_again(key_page, area->start) < 0)
        return false;
    store_append(&segment.segment, sizeof segment, sizeof segment);
    return true;
}

// A trace that is written in batches has no shared page, and cannot be paused from outside.
bool stubs_start(struct stub_storage offsets)
{
    const uint64_t unlike_data = UINT64_C(0x3c6ef372fe94f820);
    long page = extents_are_buffered() ? memory_map_unlocked(PAGE, PROT_READ | PROT_WRITE,
                                                             MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                                       : map_again(&store_first_page, 0);
    bool is_whole = page >= 0;

    if (key_page != NULL)
        SYSTEM(munmap, key_page, PAGE);
    key_page = is_whole ? (struct first_page *)page : NULL;
    if (is_whole)
        __atomic_fetch_add(&key_page->control.changes, unlike_data, __ATOMIC_SEQ_CST);
    storage = offsets;
    for (uint32_t i = 0; i < area_count; i++)
        is_whole &= open_area(&areas[i]);
    return is_whole;
}

static bool reaches(uintptr_t area, uintptr_t start, uintptr_t end)
{
    uintptr_t lowest = area < start ? area : start;
    uintptr_t highest = area + AREA_SIZE > end ? area + AREA_SIZE : end;

    return highest - lowest <= INT32_MAX;
}

// Never just above the module, where a program's heap may grow. The first try is at no address.
static uintptr_t map_near(uintptr_t start, uintptr_t end)
{
    uintptr_t distance = 0;

    for (int try = 0; try < PLACES_TRIED && distance + LOWEST_ADDRESS <= start; try++) {
        long area = SYSTEM(mmap, try == 0 ? 0 : start / PAGE * PAGE - distance, AREA_SIZE,
                           PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

        if (area >= 0 && reaches(area, start, end))
            return area;
        if (area >= 0)
            SYSTEM(munmap, area, AREA_SIZE);
        distance += (1 + distance / AREA_SIZE / 8) * AREA_SIZE;
    }
    return 0;
}

static uint8_t *put(uint8_t *at, const char *bytes, size_t size)
{
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

#define PUT(at, bytes) put(at, bytes, sizeof(bytes) - 1)

static uint8_t *put_word(uint8_t *at, int32_t word)
{
    return put(at, (const char *)&word, sizeof word);
}

// These two end an instruction.
static uint8_t *put_distance(uint8_t *at, uintptr_t target)
{
    return put_word(at, (int32_t)(target - (uintptr_t)at - sizeof(int32_t)));
}

static void set_short_distance(uint8_t *end, const uint8_t *target)
{
    end[-1] = (uint8_t)(target - end);
}

// An area may be too far from the runtime for a direct call.
static void write_far_jumps(uint8_t *at)
{
#if defined(__x86_64__)
    extern HIDDEN void private_stub_hook(void);
    extern EXPORT void cprof_hook_return(void);
    void (*hooks[])(void) = {private_stub_hook, cprof_hook_return};

    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++, at += FAR_JUMP_SIZE)
        put(put_word(PUT(at, "\xff\x25"), 0), (const char *)&hooks[i], sizeof *hooks);
#else
    (void)at;
#endif
}

// Until they are used, its pages are write-only like the rest of the runtime's: see memory.h.
static struct stub_area *add_area(uintptr_t start, uintptr_t end)
{
    static struct arena arena;
    struct stub_area *area = &areas[area_count];

    if (area_count == MOST_AREAS || (area->start = map_near(start, end)) == 0)
        return NULL;
    SYSTEM(munlock, area->start, AREA_SIZE);
    if (area->stubs == NULL && (area->table = arena_allocate(&arena, sizeof *area->table)) != NULL)
        area->stubs = memory_map(AREA_STUBS * sizeof *area->stubs);
    if (area->stubs == NULL || SYSTEM(mprotect, area->start, AREA_SIZE, PROT_WRITE) != 0 ||
        !open_area(area)) {
        SYSTEM(munmap, area->start, AREA_SIZE);
        return NULL;
    }
    write_far_jumps((uint8_t *)address_of(area, 0));
    area->used = 1;
    unsigned size_class = stubs_size_class();

    __atomic_store_n(&area_count, area_count + 1, __ATOMIC_SEQ_CST);
    if (stubs_size_class() != size_class)
        stubs_change_key();
    return area;
}

void stubs_begin(struct stub_batch *batch, uintptr_t start, uintptr_t end, uint32_t count)
{
    struct stub_area *area = NULL;

    *batch = (struct stub_batch){0};
    count = 2 * count < AREA_STUBS ? 2 * count : AREA_STUBS - 1;
    for (uint32_t i = 0; i < area_count && area == NULL; i++) {
        if (areas[i].used + count <= AREA_STUBS && reaches(areas[i].start, start, end))
            area = &areas[i];
    }
    if (count == 0 || (area == NULL && (area = add_area(start, end)) == NULL))
        return;
    uintptr_t first = address_of(area, area->used) / PAGE * PAGE;
    size_t size = address_of(area, area->used + count) - first;

    if (SYSTEM(mprotect, first, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        *batch = (struct stub_batch){area, area->used, count, {first, size}};
}

static uint8_t *put_jump(uint8_t *at, uintptr_t target, uintptr_t slot)
{
    return slot != 0 ? put_distance(PUT(at, "\xff\x25"), slot)
                     : put_distance(PUT(at, "\xe9"), target);
}

// r11 waits in the red zone, which signal handlers leave alone.
static void write_stub(uint8_t *at, const struct stub_area *area, const struct stub *stub)
{
    static const char save_r11[] = "\x4c\x89\x5c\x24\xf8", restore_r11[] = "\x4c\x8b\x5c\x24\xf8";

    at = stub->keeps_r11 ? PUT(at, save_r11) : at;
    at = put_distance(PUT(at, "\x4c\x8b\x1d"),
                      area->start + offsetof(struct first_page, control.changes));
    at = put_word(PUT(at, "\x64\x4c\x3b\x1c\x25"), storage.key);
    uint8_t *if_stale = at = PUT(at, "\x75?");

    at = put_word(PUT(at, "\x64\x4c\x8b\x1c\x25"), storage.counters);
    at = put_word(PUT(at, "\x4d\x8b\x9b"), (int32_t)(stub->index * sizeof(uint64_t *)));
    uint8_t *if_new = at = PUT(at, "\x4d\x85\xdb\x74?");

    at = PUT(at, "\x49\xff\x03");
    at = stub->keeps_r11 ? PUT(at, restore_r11) : at;
    at = put_jump(at, stub->past_hook != 0 ? stub->past_hook : stub->target, stub->slot);
    set_short_distance(if_stale, at);
    set_short_distance(if_new, at);
    at = stub->keeps_r11 ? PUT(at, restore_r11) : at;
    at = put_distance(PUT(at, "\xe8"), address_of(area, 0) + (stub->is_tail ? FAR_JUMP_SIZE : 0));
    // The exit hook reads this jump, and must see a PLT entry to know that it is not bound.
    put_jump(at, stub->target, reaches(area->start, stub->target, stub->target) ? 0 : stub->slot);
}

uintptr_t stubs_add(struct stub_batch *batch, struct stub stub)
{
    struct stub_area *area = batch->area;
    uint32_t places = 1 + stub.keeps_r11;

    if (area == NULL || area->used + places > batch->first + batch->room)
        return 0;
    uintptr_t address = address_of(area, area->used);

    stub.index = (uint32_t)(area - areas) * AREA_STUBS + area->used;
    area->stubs[area->used] = area->stubs[area->used + places - 1] = stub;
    write_stub((uint8_t *)address, area, &stub);
    __atomic_store_n(&area->used, area->used + places, __ATOMIC_RELEASE);
    return address;
}

void stubs_end(struct stub_batch *batch)
{
    if (batch->area == NULL)
        return;
    code_close(&batch->code);
    batch->room = batch->area->used - batch->first;
}

uintptr_t stubs_search(const struct stub_batch *batch, const struct stub *like)
{
    for (uint32_t number = batch->first; number < batch->first + batch->room; number++) {
        const struct stub *stub = &batch->area->stubs[number];

        if (stub->site == like->site && stub->target == like->target && stub->slot == like->slot &&
            stub->past_hook == like->past_hook && stub->is_tail == like->is_tail &&
            stub->keeps_r11 == like->keeps_r11)
            return address_of(batch->area, number);
    }
    return 0;
}
