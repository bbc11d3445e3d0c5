#include "runtime/record/node_map.h"

#include <string.h>

#include "runtime/code/modules.h"

enum {
    FIRST_BUCKETS = 128,
    BUCKETS_PER_NODE = 4, // at least: a collision costs the hot path a mispredicted branch
};

static uint64_t key_of(const struct node *node)
{
    uint64_t context_hash =
        context_hash_of(node->parent) + (node->flags & TRACE_RECORD_TAIL ? KEY_OF_TAIL_CALL : 0);

    return hot_key(context_hash, node->call_site, node->hook_site, node->function);
}

static struct node **bucket_of(const struct node_map *map, uint64_t key)
{
    return &map->buckets[key / sizeof(struct node *) & (map->size - 1)];
}

static void insert(struct node_map *map, struct node *node)
{
    struct node **bucket = bucket_of(map, node->key);

    node->chain = *bucket;
    *bucket = node;
}

// Without the memory, the map just stays slower.
static void resize(struct node_map *map, uint64_t count)
{
    struct node **old = map->buckets;
    struct node **fresh = arena_allocate(map->arena, count * sizeof(struct node *));
    uint64_t old_count = map->size;

    if (fresh == NULL)
        return;
    map->buckets = fresh;
    map->size = count;
    for (uint64_t i = 0; i < old_count; i++) {
        for (struct node *node = old[i], *next; node != NULL; node = next) {
            next = node->chain;
            insert(map, node);
        }
    }
}

bool node_map_start(struct node_map *map, struct arena *arena)
{
    map->arena = arena;
    resize(map, FIRST_BUCKETS);
    return map->buckets != NULL;
}

// The hot path takes the first node whose key matches, so the one found goes to the front.
struct node *node_map_find(struct node_map *map, const struct node *wanted)
{
    uint64_t key = key_of(wanted);

    for (struct node **link = bucket_of(map, key); *link != NULL; link = &(*link)->chain) {
        struct node *node = *link;

        if (node->key == key && memcmp(node->modules, wanted->modules, sizeof node->modules) == 0) {
            *link = node->chain;
            insert(map, node);
            return node;
        }
    }
    return NULL;
}

struct node *node_map_add(struct node_map *map, const struct node *wanted)
{
    struct node *node = arena_allocate(map->arena, sizeof *node);

    if (node == NULL)
        return NULL;
    *node = *wanted;
    node->key = key_of(node);
    if (++map->count * BUCKETS_PER_NODE == map->size)
        resize(map, 2 * map->size);
    insert(map, node);
    return node;
}

void node_map_publish(const struct node_map *map)
{
    hot.buckets = (char *)map->buckets;
    hot.mask = (map->size - 1) * sizeof(struct node *);
}

// alloca can sink the stack a little further on every call, so a window doubles as it grows.
void window_widen(struct window *window, uintptr_t distance)
{
    int32_t above = (int32_t)((uint32_t)distance - window->low);

    if (window->span == 0 || above >= WIDEST_WINDOW ||
        above < (int32_t)window->span - WIDEST_WINDOW)
        *window = (struct window){(uint32_t)distance, 1};
    else if (above < 0)
        *window = (struct window){(uint32_t)distance, window->span - above};
    else if ((uint32_t)above >= window->span)
        window->span += above;
}

void node_map_arm(struct node_map *map, struct node *node, uintptr_t distance)
{
    window_widen(&node->entry, distance);
    if (node->listed || (node->modules[0] == EXECUTABLE_ID && node->modules[1] == EXECUTABLE_ID &&
                         node->modules[2] == EXECUTABLE_ID))
        return;
    node->listed = true;
    node->next_armed = map->armed;
    map->armed = node;
}

void node_map_disarm_libraries(struct node_map *map)
{
    for (; map->armed != NULL; map->armed = map->armed->next_armed) {
        map->armed->entry = (struct window){0};
        map->armed->listed = false;
    }
}
