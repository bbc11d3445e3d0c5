#include "analyzer/arguments/tracker.h"

// No frame is this large, and sums of smaller offsets do not overflow.
#define FURTHEST_OFFSET (INT64_C(1) << 40)

static const struct trace_place nowhere;

struct cells cells_of(struct trace_place origin)
{
    struct cells cells = {0};
    for (unsigned i = 0; origin.kind != TRACE_PLACE_NOWHERE && i < WORD_SIZE; i++) {
        struct cell *cell = &cells.at[i];
        *cell = (struct cell){origin.kind, origin.number, .offset = origin.offset};
        if (origin.kind == TRACE_PLACE_CONSTANT)
            cell->offset = (int64_t)((uint64_t)origin.offset >> 8 * i & 0xff);
        else if (origin.kind == TRACE_PLACE_STACK)
            cell->offset = place_plus(origin, i).offset;
        else
            cell->index = (uint8_t)i;
    }
    return cells;
}

struct trace_place cells_origin(const struct cell *cells, unsigned size, bool is_bool)
{
    struct trace_place origin = make_place(cells->kind, cells->number, cells->offset);
    for (unsigned i = 1; origin.kind == TRACE_PLACE_CONSTANT && i < size; i++)
        origin = place_plus(origin, (int64_t)((uint64_t)cells[i].offset << 8 * i));
    struct cells expected = cells_of(origin);
    for (unsigned i = 0; i < size; i++) {
        const struct cell *left = &cells[i], *right = &expected.at[i];
        if (left->kind != right->kind || left->number != right->number ||
            left->index != right->index || left->offset != right->offset ||
            (left->is_masked && !is_bool))
            return nowhere;
    }
    return origin;
}

void tracker_start(struct tracker *tracker, bool is_after_call)
{
    tracker->store_count = 0;
    tracker->alignment = tracker->aligned_from = 0;
    tracker->may_be_skipped = false;
    tracker->x87 = cells_of(nowhere);
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        bool is_lost = is_after_call && !register_is_kept(i);
        tracker->general[i] = cells_of(is_lost ? nowhere : make_place(TRACE_PLACE_REGISTER, i, 0));
        tracker->vector[i] =
            cells_of(is_after_call ? nowhere : make_place(TRACE_PLACE_VECTOR, i, 0));
    }
}

struct trace_place tracker_address(const struct tracker *tracker, unsigned base, int64_t offset)
{
    struct trace_place address =
        place_plus(cells_origin(tracker->general[base].at, WORD_SIZE, false), offset);
    bool is_near = address.offset > -FURTHEST_OFFSET && address.offset < FURTHEST_OFFSET;
    return address.kind == TRACE_PLACE_REGISTER && is_near ? address : nowhere;
}

// For a store and a byte whose addresses have different origins.
static bool may_overlap(const struct tracker *tracker, const struct store *store,
                        struct trace_place byte)
{
    // Where the aligned stack starts is known to within its alignment.
    int64_t highest = tracker->aligned_from, lowest = highest - tracker->alignment + 1;
    int64_t distance = byte.offset - store->address.offset;
    if (store->address.number == ALIGNED_STACK && byte.number == RSP)
        return distance - lowest >= 0 && distance - highest < store->size;
    if (store->address.number == RSP && byte.number == ALIGNED_STACK)
        return distance + highest >= 0 && distance + lowest < store->size;
    return true;
}

static struct cell load_byte(const struct tracker *tracker, struct trace_place address)
{
    for (unsigned i = tracker->store_count; i-- > 0;) {
        const struct store *store = &tracker->stores[i];
        uint64_t distance = (uint64_t)(address.offset - store->address.offset);
        if (store->address.number != address.number) {
            if (may_overlap(tracker, store, address))
                return (struct cell){0};
        } else if (distance < store->size) {
            return distance < TRACKED_SIZE ? store->cells.at[distance] : (struct cell){0};
        }
    }
    return (struct cell){TRACE_PLACE_STACK, address.number, .offset = address.offset};
}

struct cells tracker_load(const struct tracker *tracker, struct trace_place address)
{
    struct cells cells = {0};
    for (unsigned i = 0; address.kind != TRACE_PLACE_NOWHERE && i < TRACKED_SIZE; i++)
        cells.at[i] = load_byte(tracker, place_plus(address, i));
    return cells;
}

bool tracker_store(struct tracker *tracker, struct trace_place address, unsigned size,
                   const struct cells *cells)
{
    if (address.kind == TRACE_PLACE_NOWHERE || tracker->store_count == MOST_STORES)
        return false;
    tracker->stores[tracker->store_count++] = (struct store){address, size, *cells};
    return true;
}

struct trace_place tracker_origin(const struct tracker *tracker, struct trace_place place,
                                  unsigned size, bool is_bool)
{
    struct cells cells = {0};
    if (place.kind == TRACE_PLACE_REGISTER)
        cells = tracker->general[place.number];
    else if (place.kind == TRACE_PLACE_VECTOR)
        cells = tracker->vector[place.number];
    else if (place.kind == TRACE_PLACE_STACK)
        cells = tracker_load(tracker, tracker_address(tracker, place.number, place.offset));
    return cells_origin(cells.at, size, is_bool);
}

struct search {
    const struct tracker *tracker;
    struct trace_place origin, found;
    unsigned size;
    bool is_bool;
};

static void try_place(struct search *search, struct trace_place place)
{
    if (search->found.kind == TRACE_PLACE_NOWHERE &&
        places_equal(tracker_origin(search->tracker, place, search->size, search->is_bool),
                     search->origin))
        search->found = place;
}

// What lies below rsp is overwritten by a call.
static void try_address(struct search *search, struct trace_place address)
{
    static const unsigned bases[] = {RSP, RBP, RBX, R12, R13, R14, R15};
    struct trace_place top = tracker_address(search->tracker, RSP, 0);
    if ((address.number != RSP && address.number != ALIGNED_STACK) ||
        (address.number == top.number ? address.offset < top.offset
                                      : address.offset < search->tracker->aligned_from))
        return;
    for (size_t i = 0; top.kind && i < sizeof bases / sizeof *bases; i++) {
        struct trace_place base = tracker_address(search->tracker, bases[i], 0);
        if (base.kind != TRACE_PLACE_NOWHERE && base.number == address.number)
            try_place(search,
                      make_place(TRACE_PLACE_STACK, bases[i], address.offset - base.offset));
    }
}

static void try_copies(struct search *search)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        if (register_is_kept(i))
            try_place(search, make_place(TRACE_PLACE_REGISTER, i, 0));
    }
    for (unsigned i = 0; i < search->tracker->store_count; i++) {
        const struct store *store = &search->tracker->stores[i];
        for (unsigned at = 0; at < store->size && at < TRACKED_SIZE; at += WORD_SIZE / 2)
            try_address(search, place_plus(store->address, at));
    }
}

bool tracker_has_saved(const struct tracker *tracker, struct trace_place origin)
{
    struct search search = {tracker, origin, nowhere, 1, true};
    try_copies(&search);
    return search.found.kind != TRACE_PLACE_NOWHERE;
}

struct trace_place tracker_find(const struct tracker *tracker, struct trace_place origin,
                                unsigned size, bool is_bool)
{
    if (origin.kind == TRACE_PLACE_NOWHERE)
        return origin;
    struct search search = {tracker, origin, nowhere, size, is_bool};
    if (origin.kind == TRACE_PLACE_STACK && origin.offset > 0 && origin.offset < FURTHEST_OFFSET)
        try_address(&search, origin);
    try_copies(&search);
    if (origin.kind != TRACE_PLACE_STACK)
        try_place(&search, origin);
    return search.found;
}
