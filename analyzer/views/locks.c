#include "analyzer/views/locks.h"

#include "analyzer/model/sites.h"

#include <inttypes.h>

struct builder {
    struct lock_table *table;
    const struct profile *profile;
    uint32_t *stacks; // by path: a number for its functions, whatever its call sites
    struct map lock_index, waiter_index;
    uint32_t *by_line; // see sites_by_line
};

static uint32_t *find_stacks(const struct profile *profile)
{
    uint32_t *stacks = memory_allocate(profile->paths.count, sizeof *stacks);
    struct map index = {0};

    for (uint32_t each = 0; each < profile->paths.count; each++) {
        const struct path *path = &profile->paths.items[each];

        stacks[each] =
            map_number(&index, path->parent == NONE ? NONE : stacks[path->parent], path->function);
    }
    map_free(&index);
    return stacks;
}

static void add_waiting(struct waiting *waiting, const struct wait *wait)
{
    amount_add(&waiting->count, wait->count);
    amount_add(&waiting->ns, wait->ns);
    waiting->longest_ns = amount_max(waiting->longest_ns, wait->longest_ns);
}

// Memory that held one kind of object may hold another later.
static uint32_t find_lock(struct builder *builder, const struct wait *wait)
{
    const struct thread *thread = &builder->profile->threads.items[wait->thread];
    uint32_t type = wait->kind == WAIT_WRITE_LOCK ? WAIT_READ_LOCK : wait->kind;
    bool is_global = wait->module != NONE;
    uint32_t process = is_global || thread->pool != NONE ? NONE : thread->process;

    return map_find_or_append(&builder->lock_index,
                              map_pair(type << 1 | is_global, is_global ? wait->module : process),
                              wait->address, &builder->table->locks,
                              (struct lock_row){.first = wait, .process = process});
}

static void add_wait(struct builder *builder, const struct wait *wait)
{
    struct lock_table *table = builder->table;
    uint32_t lock = find_lock(builder, wait);
    uint32_t waiter =
        map_find_or_append(&builder->waiter_index, map_pair(lock, builder->stacks[wait->path]),
                           map_pair(first_on_line(builder->by_line, wait->site), wait->kind),
                           &table->waiters, (struct waiter){.first = wait, .lock = lock});

    add_waiting(&table->locks.items[lock].waiting, wait);
    add_waiting(&table->waiters.items[waiter].waiting, wait);
}

static int compare_locks(const void *left_item, const void *right_item)
{
    const struct lock_row *left = left_item, *right = right_item;

    return COMPARE(right->waiting.ns, left->waiting.ns) ?: COMPARE(left->first, right->first);
}

static int compare_waiters(const void *left_item, const void *right_item)
{
    const struct waiter *left = left_item, *right = right_item;

    return COMPARE(left->lock, right->lock)
               ?: COMPARE(right->waiting.ns, left->waiting.ns)
               ?: COMPARE(left->first, right->first);
}

void lock_table_build(struct lock_table *table, const struct profile *profile)
{
    struct builder builder = {.table = table, .profile = profile};

    *table = (struct lock_table){0};
    if (profile->waits.count == 0)
        return;
    builder.stacks = find_stacks(profile);
    builder.by_line = sites_by_line(profile);
    array_each(wait, &profile->waits)
        add_wait(&builder, wait);
    array_sort(&table->waiters, compare_waiters);
    array_each(waiter, &table->waiters) {
        struct lock_row *lock = &table->locks.items[waiter->lock];

        if (lock->waiter_count++ == 0)
            lock->first_waiter = waiter - table->waiters.items;
    }
    array_sort(&table->locks, compare_locks);
    free(builder.stacks);
    free(builder.by_line);
    map_free(&builder.lock_index);
    map_free(&builder.waiter_index);
}

void lock_table_free(struct lock_table *table)
{
    array_free(&table->locks);
    array_free(&table->waiters);
}

char *lock_name(const struct profile *profile, const struct lock_row *lock)
{
    const struct wait *wait = lock->first;

    if (wait->variable)
        return memory_copy_string(wait->variable);
    if (wait->module == NONE && wait->address == 0) // the runtime stopped telling them apart
        return memory_copy_string("[others]");
    if (wait->module == NONE)
        return memory_format("0x%" PRIx64, wait->address);
    return memory_format("%s+0x%" PRIx64, profile->modules.items[wait->module].name, wait->address);
}

const char *lock_type(const struct lock_row *lock)
{
    enum wait_kind kind = lock->first->kind;

    return kind == WAIT_READ_LOCK || kind == WAIT_WRITE_LOCK ? "rwlock" : wait_kind_names[kind];
}
