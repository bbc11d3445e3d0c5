// A range is hashed by the cell that it starts in, on the finest grid whose cells are no smaller
// than it is. So an address is looked for in two cells of each grid: its own, and the one before.
#include "runtime/code/ranges.h"

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/store/store.h"

enum { BUCKETS = 1 << 18, FINEST_SHIFT = 6, SHIFT_STEP = 4, GRIDS = 15 };

struct range {
    uintptr_t start;
    size_t size;
    uint64_t version; // when it was placed
    uint32_t name;
    struct range *next;
};

static struct range **buckets; // mapped before `grids_used` is set

// Readers take no lock, and start again if the version changes. It is odd during a change.
static struct {
    uint64_t version;
    unsigned grids_used;
    struct lock lock;
    struct arena arena;
    struct range *spare;
    uint32_t made;
} table;

#define READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define WRITE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

static uintptr_t cell_of(unsigned grid, uintptr_t address)
{
    return address >> (FINEST_SHIFT + grid * SHIFT_STEP);
}

static struct range **bucket_of(unsigned grid, uintptr_t cell)
{
    return &buckets[trace_hash_word(0, cell * GRIDS + grid) % BUCKETS];
}

static uint32_t search(uintptr_t address, uint64_t version)
{
    uint64_t newest = 0;
    uint32_t name = 0;

    for (unsigned grids = READ(table.grids_used); grids != 0; grids &= grids - 1) {
        unsigned grid = (unsigned)__builtin_ctz(grids);

        for (unsigned back = 0; back < 2; back++) {
            for (struct range *range = READ(*bucket_of(grid, cell_of(grid, address) - back));
                 range != NULL && READ(table.version) == version; range = READ(range->next)) {
                if (address - READ(range->start) < READ(range->size) &&
                    READ(range->version) > newest) {
                    newest = READ(range->version);
                    name = READ(range->name);
                }
            }
        }
    }
    return name;
}

uint32_t ranges_name_at(uintptr_t address)
{
    for (;;) {
        uint64_t version = READ(table.version);
        uint32_t name = search(address, version);

        if (version % 2 != 0)
            SYSTEM(sched_yield, 0);
        else if (READ(table.version) == version)
            return name;
    }
}

static void begin_change(void)
{
    lock_acquire(&table.lock);
    __atomic_fetch_add(&table.version, 1, __ATOMIC_SEQ_CST);
}

static void end_change(void)
{
    __atomic_fetch_add(&table.version, 1, __ATOMIC_SEQ_CST);
    lock_release(&table.lock);
}

// The range stays as it is until the next is placed.
static const struct range *take_out(uintptr_t start)
{
    for (unsigned grids = table.grids_used; grids != 0; grids &= grids - 1) {
        unsigned grid = (unsigned)__builtin_ctz(grids);
        struct range **link = bucket_of(grid, cell_of(grid, start));

        while (*link != NULL && (*link)->start != start)
            link = &(*link)->next;
        struct range *range = *link;

        if (range != NULL) {
            WRITE(*link, range->next);
            WRITE(range->next, table.spare);
            return table.spare = range;
        }
    }
    return NULL;
}

static void place(uintptr_t start, size_t size, uint32_t name)
{
    unsigned grid = 0;

    take_out(start);
    struct range *range = table.spare;

    if (buckets == NULL)
        buckets = memory_map(BUCKETS * sizeof(struct range *));
    if (range != NULL)
        table.spare = range->next;
    else if (buckets != NULL && table.made < MOST_RANGES &&
             (range = arena_allocate(&table.arena, sizeof *range)))
        table.made++;
    if (range == NULL) {
        store_note_loss(TRACE_LOSS_NAMES, 0);
        return;
    }
    while (grid < GRIDS - 1 && cell_of(grid, size - 1) != 0)
        grid++;
    struct range **bucket = bucket_of(grid, cell_of(grid, start));

    WRITE(range->start, start);
    WRITE(range->size, size);
    WRITE(range->version, table.version);
    WRITE(range->name, name);
    WRITE(range->next, *bucket);
    WRITE(table.grids_used, table.grids_used | 1u << grid);
    WRITE(*bucket, range);
}

bool ranges_are_used(void)
{
    return READ(table.grids_used) != 0;
}

void ranges_add(uintptr_t start, size_t size, uint32_t name)
{
    begin_change();
    place(start, size != 0 ? size : 1, name);
    end_change();
}

void ranges_move(uintptr_t from, uintptr_t to)
{
    begin_change();
    const struct range *range = take_out(from);

    if (range != NULL)
        place(to, range->size, range->name);
    end_change();
}

void ranges_remove(uintptr_t start)
{
    begin_change();
    take_out(start);
    end_change();
}

// Another thread of the parent may have been changing one. Each list is whole at every instant.
void ranges_after_fork(void)
{
    table.lock = (struct lock){0};
    table.version += table.version % 2;
    table.arena = (struct arena){0};
    table.spare = NULL;
}
