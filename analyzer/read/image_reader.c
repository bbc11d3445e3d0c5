// Walks a file's segments. What they say of one another is checked afterwards, in verify.c.
#include "analyzer/read/image_reader.h"

#include "analyzer/base/amount.h"
#include "analyzer/read/cursor.h"
#include "analyzer/read/live_threads.h"
#include "analyzer/read/sampled_images.h"
#include "analyzer/read/verify.h"

#include <string.h>
#include <unistd.h>

// Far above what a command, a module or a thread needs, and a bound on what a bad size can cost.
enum { LARGEST_SEALED_SEGMENT = 1 << 20 };

struct reader {
    struct image *image;
    struct cursor cursor;
    struct trace_segment segment; // the one being read; the cursor is at its start
    ARRAY(char) bytes;
};

// Copies the segment to `bytes`, and its first `size` bytes to `fields`.
static bool take_segment(struct reader *reader, void *fields, size_t size)
{
    if (reader->segment.size < size || reader->segment.size > LARGEST_SEALED_SEGMENT)
        return false;
    array_reserve(&reader->bytes, reader->segment.size);
    if (!cursor_read(&reader->cursor, reader->bytes.items, reader->segment.size))
        return false;
    // In a file that is changing, a second read could give another size than was checked.
    memcpy(reader->bytes.items, &reader->segment, sizeof reader->segment);
    memcpy(fields, reader->bytes.items, size);
    return true;
}

static uint64_t taken_hash(const struct reader *reader)
{
    return trace_payload_hash((const void *)reader->bytes.items);
}

// For a type whose seal follows its head. A seal of 0 says nothing.
static bool take_sealed(struct reader *reader, void *fields, size_t size)
{
    uint64_t seal;

    if (!take_segment(reader, fields, size))
        return false;
    memcpy(&seal, reader->bytes.items + sizeof reader->segment, sizeof seal);
    return seal == 0 || seal == trace_seal(taken_hash(reader));
}

static bool read_command(struct reader *reader)
{
    struct image *image = reader->image;
    struct trace_command command;

    if (!take_sealed(reader, &command, sizeof command) ||
        (uint64_t)command.host_size + command.arguments_size >
            command.segment.size - sizeof command)
        return false;

    const char *host = reader->bytes.items + sizeof command;
    const char *arguments =
        arena_copy(&image->arena, host + command.host_size, command.arguments_size);

    image->host = arena_copy(&image->arena, host, command.host_size);
    image->arguments.count = 0;
    for (size_t at = 0; at < command.arguments_size; at += strlen(arguments + at) + 1)
        array_append(&image->arguments, arguments + at);
    return true;
}

static bool read_module(struct reader *reader)
{
    struct image *image = reader->image;
    struct trace_module fields;

    if (!take_sealed(reader, &fields, sizeof fields) ||
        (uint64_t)fields.build_id_size + fields.path_size > fields.segment.size - sizeof fields ||
        fields.id == 0 || image_find_module(image, fields.id) != MAP_ABSENT)
        return false;

    const char *build_id = reader->bytes.items + sizeof fields;
    struct image_module module = {
        .fields = fields,
        .build_id = arena_copy(&image->arena, build_id, fields.build_id_size),
        .path = arena_copy(&image->arena, build_id + fields.build_id_size, fields.path_size),
    };

    *map_slot(&image->module_index, fields.id, 0) = array_append(&image->modules, module);
    return true;
}

static bool read_name(struct reader *reader)
{
    struct image *image = reader->image;
    struct trace_name fields;

    if (!take_sealed(reader, &fields, sizeof fields) ||
        fields.text_size > fields.segment.size - sizeof fields || fields.id == 0 ||
        image_find_name(image, fields.id))
        return false;

    const char *text =
        arena_copy(&image->arena, reader->bytes.items + sizeof fields, fields.text_size);

    *map_slot(&image->name_index, fields.id, 0) =
        array_append(&image->names, (struct image_name){fields.id, fields.kind, text});
    return true;
}

static bool read_process(struct reader *reader)
{
    struct image *image = reader->image;
    struct trace_sampled_process fields;
    uint32_t last =
        image->processes.count ? array_last(&image->processes).fields.segment.thread : 0;

    if (!take_segment(reader, &fields, sizeof fields) || fields.segment.thread <= last ||
        fields.arguments_size > fields.segment.size - sizeof fields ||
        fields.seal != trace_sampled_process_seal((const void *)reader->bytes.items))
        return false;
    array_append(&image->processes,
                 (struct image_process){fields, arena_copy(&image->arena,
                                                           reader->bytes.items + sizeof fields,
                                                           fields.arguments_size)});
    return true;
}

static bool read_gauge(struct reader *reader)
{
    struct trace_gauge fields;

    if (!take_segment(reader, &fields, sizeof fields) || fields.count > INT64_MAX)
        return false;
    array_append(&reader->image->gauges, fields);
    return true;
}

static bool read_control(struct reader *reader)
{
    struct trace_control fields;

    if (!take_segment(reader, &fields, sizeof fields))
        return false;
    reader->image->pause = fields.pause;
    return true;
}

// If its own segment is lost, a thread still has its records.
static struct image_thread *thread_numbered(struct image *image, uint32_t number)
{
    uint32_t *slot = map_slot(&image->thread_index, number, 0);

    if (*slot == MAP_ABSENT)
        *slot = array_append(&image->threads, (struct image_thread){.next_id = 1});
    return &image->threads.items[*slot];
}

// The ended thread moves to a new place, and leaves its own with the records to the new one.
static void make_way(struct image *image, uint32_t holder)
{
    struct image_thread *thread = &image->threads.items[holder];

    thread->group = thread->group != 0 ? thread->group : thread->fields.segment.thread;
    amount_add(&thread->earlier_ticks,
               amount_between(thread->fields.start_ticks, thread->fields.last_ticks));

    struct image_thread ended = {
        .fields = thread->fields, .group = thread->group, .next_id = 1, .hash = thread->hash};

    ended.fields.record_count = 0;
    ended.fields.flags |= TRACE_THREAD_ENDED;
    array_append(&image->threads, ended);
}

static bool read_thread(struct reader *reader)
{
    struct trace_thread fields;

    if (!take_segment(reader, &fields, sizeof fields) || fields.segment.thread == 0 ||
        map_find(&reader->image->thread_index, fields.segment.thread, 0) != MAP_ABSENT)
        return false;

    uint32_t holder = map_find(&reader->image->thread_index, fields.took_over, 0);

    if (holder != MAP_ABSENT) {
        make_way(reader->image, holder);
        *map_slot(&reader->image->thread_index, fields.segment.thread, 0) = holder;
    }

    struct image_thread *thread = thread_numbered(reader->image, fields.segment.thread);

    thread->fields = fields;
    thread->hash = taken_hash(reader);
    return true;
}

// Of the records that have just been read.
static bool read_waiting(struct reader *reader, struct image_thread *thread,
                         const struct trace_records *head)
{
    int64_t ticks;

    if (head->waiting_offset < sizeof *head + head->count * sizeof(struct trace_record) ||
        head->waiting_offset + head->count * sizeof ticks > reader->segment.size)
        return false;
    for (size_t id = thread->records.count - head->count + 1; id <= thread->records.count; id++) {
        if (!cursor_read(&reader->cursor, &ticks, sizeof ticks))
            return false;
        thread_add_waiting(thread, id, ticks);
    }
    return true;
}

static bool read_records(struct reader *reader)
{
    struct trace_records head;
    struct trace_record record;
    uint64_t start = reader->cursor.offset;

    if (reader->segment.thread == 0 || !cursor_read(&reader->cursor, &head, sizeof head) ||
        head.count > (reader->segment.size - sizeof head) / sizeof record ||
        (uint64_t)head.first_id + head.count > RECORD_LOST)
        return false;

    struct image_thread *thread = thread_numbered(reader->image, reader->segment.thread);

    if (head.first_id < thread->next_id)
        return false;
    if (head.count > 0 && (head.first_id > thread->next_id || thread->ranges.count == 0))
        array_append(&thread->ranges, (struct record_range){head.first_id, thread->records.count});
    for (uint32_t index = 0; index < head.count; index++) {
        if (!cursor_read(&reader->cursor, &record, sizeof record))
            return false;
        array_append(&thread->records, record);
        thread->next_id = head.first_id + index + 1;
    }
    reader->cursor.offset = start + head.waiting_offset;
    return head.waiting_offset == 0 || read_waiting(reader, thread, &head);
}

static bool read_rows(struct reader *reader)
{
    struct trace_rows head;

    if (reader->segment.thread == 0 || !cursor_read(&reader->cursor, &head, sizeof head) ||
        head.count > (reader->segment.size - sizeof head) / sizeof(struct trace_row))
        return false;

    struct image_thread *thread = thread_numbered(reader->image, reader->segment.thread);

    for (uint32_t index = 0; index < head.count; index++) {
        struct image_row row = {.offset = reader->cursor.offset};

        if (!cursor_read(&reader->cursor, &row.fields, sizeof row.fields))
            return false;
        array_append(&thread->rows, row);
    }
    return true;
}

static bool read_unseen(struct reader *reader)
{
    struct trace_unseen unseen;

    if (reader->segment.size != sizeof unseen || !take_sealed(reader, &unseen, sizeof unseen) ||
        unseen.seal == 0)
        return false;
    unseen.text[sizeof unseen.text - 1] = '\0';
    array_append(&reader->image->unseen, unseen);
    return true;
}

// Each of a trace's writers lists its own.
static bool read_events(struct reader *reader)
{
    struct trace_events list;

    if (!take_segment(reader, &list, sizeof list))
        return false;
    for (size_t index = 0; index < sizeof list.events && list.events[index] != 0; index++) {
        if (list.events[index] < TRACE_EVENT_LIMIT)
            reader->image->events |= 1u << list.events[index];
    }
    return true;
}

static bool read_restart(struct reader *reader)
{
    struct image *image = reader->image;

    array_each(thread, &image->threads) {
        array_free(&thread->ranges);
        image_thread_free(thread);
    }
    image->threads.count = 0;
    map_free(&image->thread_index);
    return true;
}

static bool read_segment(struct reader *reader)
{
    switch (reader->segment.type) {
    case TRACE_SEGMENT_COMMAND:
        return read_command(reader);
    case TRACE_SEGMENT_MODULE:
        return read_module(reader);
    case TRACE_SEGMENT_THREAD:
        return read_thread(reader);
    case TRACE_SEGMENT_RECORDS:
        return read_records(reader);
    case TRACE_SEGMENT_ROWS:
        return read_rows(reader);
    case TRACE_SEGMENT_NAME:
        return read_name(reader);
    case TRACE_SEGMENT_SAMPLED_PROCESS:
        return read_process(reader);
    case TRACE_SEGMENT_GAUGE:
        return read_gauge(reader);
    case TRACE_SEGMENT_CONTROL:
        return read_control(reader);
    case TRACE_SEGMENT_EVENTS:
        return read_events(reader);
    case TRACE_SEGMENT_UNSEEN:
        return read_unseen(reader);
    case TRACE_SEGMENT_RESTART:
        return read_restart(reader);
    case TRACE_SEGMENT_OUTCOME: // it was read with the header
    case TRACE_SEGMENT_PADDING:
        return true;
    default:
        array_append(&reader->image->extras,
                     (struct image_extra){reader->segment, reader->cursor.offset});
        return true;
    }
}

// Two processes append to such a trace, and one may not have written the room that it took.
static bool is_unwritten_room(struct reader *reader)
{
    static const char zeros[TRACE_ALIGNMENT];
    char bytes[TRACE_ALIGNMENT];

    return reader->image->file.header.flags & TRACE_PROCESS_SAMPLED_OUTSIDE &&
           cursor_read(&reader->cursor, bytes, sizeof bytes) &&
           memcmp(bytes, zeros, sizeof bytes) == 0;
}

static void read_segments(struct reader *reader)
{
    const struct trace_header *header = &reader->image->file.header;
    struct image_damage *damage = &reader->image->damage;
    struct cursor *cursor = &reader->cursor;

    cursor->offset = header->header_size;
    while (cursor_read(cursor, &reader->segment, sizeof reader->segment)) {
        uint64_t offset = cursor->offset -= sizeof reader->segment;
        bool framed = segment_is_framed(&reader->segment, offset, header->length);
        uint64_t size = framed ? reader->segment.size : TRACE_ALIGNMENT;

        // A segment that runs past the end of the file is cut, which is reported as such.
        if (!(framed ? read_segment(reader) : is_unwritten_room(reader)) &&
            offset + size <= cursor->end) {
            if (damage->bad_bytes == 0)
                damage->first_offset = offset;
            damage->bad_bytes += size;
        }
        cursor->offset = offset + size;
    }
    if (cursor->end < header->length)
        damage->cut_at = cursor->end;
    damage->read_error = cursor->error;
}

bool image_read(struct image *image, const char *path, struct error *error)
{
    struct trace_file *file = &image->file;
    struct reader reader = {.image = image};

    *image = (struct image){.host = ""};
    if (trace_file_open(file, path, error) != FILE_IS_TRACE)
        return false;

    cursor_open(&reader.cursor, file->descriptor,
                file->size < file->header.length ? file->size : file->header.length);
    read_segments(&reader);
    cursor_close(&reader.cursor);
    array_free(&reader.bytes);
    trace_file_close(file);
    verify_threads(image);
    image_split_sampled(image);
    update_live_threads(image);
    return true;
}

bool image_read_extras(const struct image *image, const char *path, uint32_t type,
                       extra_reader *read, void *context)
{
    int descriptor = trace_file_reopen(path, image->file.header.image_id);
    struct cursor cursor;
    bool is_whole = true;

    if (descriptor < 0)
        return false;
    cursor_open(&cursor, descriptor, INT64_MAX);
    array_each(extra, &image->extras) {
        cursor.offset = extra->offset;
        if (extra->segment.type == type)
            is_whole &= read(context, &cursor, extra->segment.size);
    }
    cursor_close(&cursor);
    close(descriptor);
    return is_whole;
}
