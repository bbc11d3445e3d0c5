#include "runtime/record/rows.h"

#include "runtime/code/modules.h"
#include "runtime/store/store.h"

enum { SMALLEST_SEGMENT = 3, LARGEST_SEGMENT = 511 };

static bool make_room(struct rows *rows)
{
    struct trace_rows *segment = rows->segment;

    if (segment != NULL && (segment->count + 2) * sizeof(struct trace_row) <= segment->segment.size)
        return true;
    uint32_t wanted = SMALLEST_SEGMENT + rows->made / 4;
    struct {
        struct trace_rows head;
        struct trace_row first;
    } contents = {.head.segment = {TRACE_SEGMENT_ROWS, .thread = hot.live->segment.thread}};

    wanted = wanted > LARGEST_SEGMENT ? LARGEST_SEGMENT : wanted;
    rows->segment = store_append(&contents.head.segment, sizeof contents,
                                 sizeof contents.head + wanted * sizeof contents.first);
    return rows->segment != NULL;
}

struct trace_row *rows_add(struct rows *rows, const struct node *place, const struct node *key)
{
    if (place->id == TRACE_ID_DROPPED || !make_room(rows))
        return NULL;
    struct trace_rows *segment = rows->segment;
    struct trace_row *row = (struct trace_row *)(segment + 1) + segment->count;

    *row = (struct trace_row){.record = place->id,
                              .kind = (uint16_t)(key->hook_site - SITE_OF_ROW),
                              .subject_module = key->modules[0],
                              .subject = module_address(key->modules[0], key->function)};
    __atomic_store_n(&segment->count, segment->count + 1, __ATOMIC_RELEASE);
    rows->made++;
    return row;
}
