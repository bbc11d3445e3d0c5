#include "analyzer/load/holders.h"

#include "analyzer/read/image_reader.h"
#include "trace_holdings.h"

// Well above what the runtime writes.
enum { LARGEST_SEGMENT = 1 << 20 };

struct holding_list {
    ARRAY(struct trace_holding) rows;
    uint32_t total;
};

static bool read_segment(void *context, struct cursor *cursor, uint32_t size)
{
    struct holding_list *list = context;

    if (size > LARGEST_SEGMENT)
        return false;

    struct trace_holdings *head = memory_allocate(1, size);
    const struct trace_holding *items = (const void *)(head + 1);
    bool is_whole = cursor_read(cursor, head, size) && head->segment.size == size &&
                    head->seal == trace_seal(trace_payload_hash(&head->segment)) &&
                    head->count <= (size - sizeof *head) / sizeof *items;

    for (uint32_t index = 0; is_whole && index < head->count; index++)
        array_append(&list->rows, items[index]);
    list->total = head->total;
    free(head);
    return is_whole;
}

static bool is_sensible(const struct holding_list *list, const struct image *image,
                        const struct map *rows)
{
    uint8_t *depths = memory_allocate(list->rows.count + 1, sizeof *depths);
    bool sensible = true;

    for (size_t id = 1; sensible && id <= list->rows.count; id++) {
        const struct trace_holding *holding = &list->rows.items[id - 1];
        bool is_root = holding->kind >= TRACE_HOLDING_GLOBALS;

        sensible = holding->kind >= TRACE_HOLDING_BLOCKS &&
                   holding->kind <= TRACE_HOLDING_INHERITED && holding->holder < id &&
                   (holding->holder == 0) == is_root &&
                   (depths[id] = depths[holding->holder] + 1) <= LONGEST_HOLDER_CHAIN &&
                   (holding->kind != TRACE_HOLDING_BLOCKS ||
                    map_find(rows, map_find(&image->thread_index, holding->blocks.thread, 0),
                             holding->blocks.record) != NONE);
    }
    free(depths);
    return sensible;
}

static const char *variable_name(struct resolver *resolver, uint32_t module, uint64_t address)
{
    uint64_t offset;
    const char *name =
        module == NONE ? NULL
                       : binary_variable(resolver->modules.items[module].binary, address, &offset);

    return intern(&resolver->profile->strings, name);
}

static const char *name_globals(struct resolver *resolver, uint32_t module,
                                const struct trace_holding *holding)
{
    const char *first = variable_name(resolver, module, holding->globals.first);
    const char *last = variable_name(resolver, module, holding->globals.last);

    if (!first || !last)
        return "[unnamed variables]";
    return first == last ? first
                         : intern_format(&resolver->profile->strings, "%s to %s", first, last);
}

static void locate_blocks(const struct image *image, const struct map *rows,
                          const struct trace_holding *holding, struct holder *holder)
{
    uint32_t thread = map_find(&image->thread_index, holding->blocks.thread, 0);
    const struct image_row *row =
        &image->threads.items[thread].rows.items[map_find(rows, thread, holding->blocks.record)];

    holder->path = row->path;
    holder->site = row->site;
}

static struct holder describe(struct resolver *resolver, const struct map *rows,
                              const struct trace_holding *holding, uint32_t id)
{
    const char *names[] = {[TRACE_HOLDING_OMITTED] = "[through further blocks]",
                           [TRACE_HOLDING_STACKS] = "[stacks and registers]",
                           [TRACE_HOLDING_MAPPINGS] = "[thread-local or mapped memory]",
                           [TRACE_HOLDING_LOST] = "[lost]",
                           [TRACE_HOLDING_INHERITED] = "[the parent process's blocks]"};
    struct holder holder = {resolver->process, holding->holder ? id - holding->holder : 0,
                            .path = NONE, .site = NONE, .module = NONE};
    const char *name = names[holding->kind];

    if (holding->kind == TRACE_HOLDING_GLOBALS) {
        holder.module = resolver_module(resolver, holding->module);
        name = name_globals(resolver, holder.module, holding);
    }
    holder.name = intern(&resolver->profile->strings, name);
    if (holding->kind == TRACE_HOLDING_BLOCKS) {
        holder.blocks = amount_of_unsigned(holding->blocks.count);
        holder.bytes = amount_of_unsigned(holding->blocks.bytes);
        locate_blocks(resolver->image, rows, holding, &holder);
    }
    return holder;
}

// By the threads' indices and the records' ids, which are still the file's if none is lost.
static void index_heap_rows(struct map *rows, const struct image *image)
{
    array_each(thread, &image->threads) {
        array_each(row, &thread->rows) {
            if (row->fields.kind == TRACE_ROW_HEAP && thread->fields.segment.thread != 0 &&
                thread->paths)
                *map_slot(rows, thread - image->threads.items, row->fields.record) =
                    row - thread->rows.items;
        }
    }
}

void add_holders(struct resolver *resolver, const char *path)
{
    const struct image *image = resolver->image;
    struct holding_list list = {0};
    struct map rows = {0};

    index_heap_rows(&rows, image);
    if (image->damage.lost_records == 0 && image->damage.bad_threads == 0 &&
        image_read_extras(image, path, TRACE_SEGMENT_HOLDINGS, read_segment, &list) &&
        list.rows.count == list.total && is_sensible(&list, image, &rows)) {
        array_each(holding, &list.rows)
            array_append(&resolver->profile->holders,
                         describe(resolver, &rows, holding, holding - list.rows.items + 1));
    } else {
        profile_warn_of_topic(resolver->profile, TOPIC_HOLDERS, true,
                              memory_format("%s is damaged, so its holders are left out.", path));
    }
    map_free(&rows);
    array_free(&list.rows);
}
