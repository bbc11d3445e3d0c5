// A finished map holds sorted, disjoint ranges. To get there, the addresses are cut into pieces at
// every start and end, and each range in order of precedence takes the pieces still free.
#include "analyzer/elf/range_map.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/search.h"

void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint32_t value)
{
    if (start < end)
        array_append(&map->ranges, (struct range){start, end, value});
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

// How many ranges start at or before `address`.
static size_t count_started(const struct range_map *map, uint64_t address)
{
    return count_leading(map->ranges.items, map->ranges.count, item->start <= address);
}

// The last piece is empty, and marks the end.
static struct range_map cut_into_pieces(struct range_map *map)
{
    struct range_map pieces = {0};
    array_each(range, &map->ranges) {
        array_append(&pieces.ranges, (struct range){range->start, range->start, RANGE_ABSENT});
        array_append(&pieces.ranges, (struct range){range->end, range->end, RANGE_ABSENT});
    }
    array_sort(&pieces.ranges, compare_starts);

    struct range *items = pieces.ranges.items;
    size_t kept = 0;
    for (size_t i = 0; i < pieces.ranges.count; i++) {
        if (kept > 0)
            items[kept - 1].end = items[i].start;
        if (kept == 0 || items[kept - 1].start != items[i].start)
            items[kept++] = items[i];
    }
    pieces.ranges.count = kept;
    return pieces;
}

// `skip` says how far to jump from a piece that is taken. Jumps lengthen as they are used.
static size_t next_free_piece(size_t *skip, size_t piece)
{
    while (skip[piece] > 0) {
        skip[piece] += skip[piece + skip[piece]];
        piece += skip[piece];
    }
    return piece;
}

void range_map_finish(struct range_map *map, enum range_winner winner)
{
    size_t count = map->ranges.count;
    if (count == 0)
        return;
    struct range_map pieces = cut_into_pieces(map);
    size_t *skip = memory_allocate(pieces.ranges.count, sizeof *skip);

    for (size_t i = 0; i < count; i++) {
        struct range range = map->ranges.items[winner == FIRST_ADDED_WINS ? i : count - 1 - i];
        size_t piece = next_free_piece(skip, count_started(&pieces, range.start) - 1);
        while (pieces.ranges.items[piece].start < range.end) {
            pieces.ranges.items[piece].value = range.value;
            skip[piece] = 1;
            piece = next_free_piece(skip, piece);
        }
    }
    free(skip);
    range_map_free(map);
    *map = pieces;
}

uint32_t range_map_find(const struct range_map *map, uint64_t address)
{
    size_t started = count_started(map, address);
    return started > 0 ? map->ranges.items[started - 1].value : RANGE_ABSENT;
}

void range_map_free(struct range_map *map)
{
    array_free(&map->ranges);
}
