#include "analyzer/read/image.h"

#include "analyzer/base/amount.h"

void thread_add_waiting(struct image_thread *thread, uint32_t id, int64_t ticks)
{
    if (id == TRACE_ID_DROPPED)
        amount_add(&thread->fields.outside.sum, ticks);
    if (!id_is_record(id) || ticks == 0)
        return;
    while (thread->waiting.count < id)
        array_append(&thread->waiting, 0);
    amount_add(&thread->waiting.items[id - 1], ticks);
}

void image_thread_free(struct image_thread *thread)
{
    array_free(&thread->waiting);
    array_free(&thread->records);
    array_free(&thread->rows);
    free(thread->paths);
    thread->paths = NULL;
}

void image_free(struct image *image)
{
    array_each(thread, &image->threads)
        image_thread_free(thread);
    array_free(&image->threads);
    array_each(sampled, &image->sampled)
        image_free(sampled);
    array_free(&image->sampled);
    array_free(&image->processes);
    if (!image->shares_names) {
        array_free(&image->names);
        map_free(&image->name_index);
    }
    array_free(&image->gauges);
    array_free(&image->unseen);
    array_free(&image->extras);
    array_free(&image->modules);
    array_free(&image->arguments);
    array_free(&image->homes);
    map_free(&image->home_index);
    map_free(&image->module_index);
    map_free(&image->thread_index);
    arena_free(&image->arena);
}

struct record_home image_record_home(const struct image *image, uint32_t thread)
{
    uint32_t index = map_find(&image->home_index, thread, 0);

    return index != MAP_ABSENT
               ? image->homes.items[index]
               : (struct record_home){thread, 0, image_is_light(image) ? 0 : UINT32_MAX};
}

uint32_t image_find_module(const struct image *image, uint32_t id)
{
    return map_find(&image->module_index, id, 0);
}

const struct image_name *image_find_name(const struct image *image, uint64_t id)
{
    uint32_t index = map_find(&image->name_index, id, 0);

    return index == MAP_ABSENT ? NULL : &image->names.items[index];
}
