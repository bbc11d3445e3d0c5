#include "tools/sampler/event_rows.h"

enum { LARGEST_SEGMENT = 1023 }; // in rows

struct trace_row *event_rows_change(struct event_rows *rows, uint32_t record,
                                    enum trace_row_kind kind, enum trace_event event)
{
    uint32_t index = map_find_or_append(
        &rows->index, record, map_pair(kind, event), &rows->all,
        (struct event_row){.fields = {.record = record, .kind = kind, .subject = event}});
    struct event_row *row = &rows->all.items[index];

    if (!row->has_changed)
        array_append(&rows->changed, index);
    row->has_changed = true;
    return &row->fields;
}

static bool make_room(struct event_rows *rows, struct shared_trace *trace, uint32_t thread)
{
    size_t wanted = rows->all.count / 16;

    if (rows->used < rows->capacity)
        return true;
    array_each(index, &rows->changed)
        wanted += rows->all.items[*index].offset == 0;
    wanted = wanted < LARGEST_SEGMENT ? wanted : LARGEST_SEGMENT;

    struct trace_rows *segment = new_segment(
        TRACE_SEGMENT_ROWS, sizeof *segment + wanted * sizeof(struct trace_row), thread);

    rows->segment = shared_trace_append(trace, &segment->segment);
    rows->used = 0;
    rows->capacity = rows->segment != 0 ? (uint32_t)wanted : 0;
    free(segment);
    return rows->segment != 0;
}

static bool write_row(struct event_rows *rows, struct event_row *row, struct shared_trace *trace,
                      uint32_t thread)
{
    bool is_new = row->offset == 0;

    if (is_new && !make_room(rows, trace, thread))
        return false;
    if (is_new)
        row->offset = rows->segment + sizeof(struct trace_rows) + rows->used++ * sizeof row->fields;
    shared_trace_store(trace, row->offset, &row->fields, sizeof row->fields);
    if (is_new)
        __atomic_store_n(&((struct trace_rows *)(trace->bytes + rows->segment))->count, rows->used,
                         __ATOMIC_RELEASE);
    return true;
}

bool event_rows_write(struct event_rows *rows, struct shared_trace *trace, uint32_t thread,
                      uint32_t records)
{
    size_t left = 0;
    bool has_room = true;

    array_each(index, &rows->changed) {
        struct event_row *row = &rows->all.items[*index];

        row->has_changed = row->fields.record > records ||
                           !(has_room = has_room && write_row(rows, row, trace, thread));
    }
    array_each(index, &rows->changed) {
        if (rows->all.items[*index].has_changed)
            rows->changed.items[left++] = *index;
    }
    return (rows->changed.count = left) == 0;
}

void event_rows_free(struct event_rows *rows)
{
    array_free(&rows->all);
    array_free(&rows->changed);
    map_free(&rows->index);
}
