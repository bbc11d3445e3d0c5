// A thread's hash map of nodes: what the hot path searches.
//
// Only the owning thread calls, with signals blocked. Nothing here moves or is freed while the
// thread lives, so an interrupted hook's pointers stay good.
#ifndef CPROF_RECORD_NODE_MAP_H
#define CPROF_RECORD_NODE_MAP_H

#include "runtime/hot/hot.h"
#include "runtime/os/memory.h"

// No hook has these addresses: they keep the map's other uses apart from its calls.
enum {
    SITE_OF_VARIANT = 1,
    SITE_OF_MUTUAL_RECURSION, // the function recurses through another
    SITE_OF_CHILD,            // such a function's context, from whichever site the parent calls it
    SITE_OF_SAMPLE,
    SITE_OF_LATEST_LEAF, // of a function below a sampled path
    SITE_OF_UNCOUNTED,
    SITE_OF_CATCH,   // see nonlocal_exits.c
    SITE_OF_LOCATOR, // how to find a probe's call site
    SITE_OF_PATH,    // this and the next: see stack_paths.c
    SITE_OF_HOST,
    SITE_OF_WATCH,      // see watcher.h
    SITE_OF_KEPT_EXITS, // see pairs.h
    SITE_OF_ROW,        // plus its kind
};

struct node_map {
    struct arena *arena;
    struct node **buckets;
    uint64_t size, count;
    struct node *armed; // those that involve a library
};

bool node_map_start(struct node_map *map, struct arena *arena);

// The node with the key and the modules of `wanted`, or NULL.
struct node *node_map_find(struct node_map *map, const struct node *wanted);

// Adds a copy of `wanted`. NULL if memory has run out.
struct node *node_map_add(struct node_map *map, const struct node *wanted);

// Lets the hot path take this call when it comes at this distance from its caller.
void node_map_arm(struct node_map *map, struct node *node, uintptr_t distance);

// Sends calls that involve a library through the slow path again: it may now be another library.
void node_map_disarm_libraries(struct node_map *map);

// Hands the map to the hot path.
void node_map_publish(const struct node_map *map);

#define NODE_MAP_EACH(node, map)                                                                   \
    for (uint64_t bucket = 0; bucket < (map)->size; bucket++)                                      \
        for (struct node *node = (map)->buckets[bucket]; (node) != NULL; (node) = (node)->chain)

void window_widen(struct window *window, uintptr_t distance);

#endif
