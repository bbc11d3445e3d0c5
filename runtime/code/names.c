#include "runtime/code/names.h"

#include <string.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/store/store.h"

enum { BUCKETS = 1 << 16 };

// Readers take no lock: a name is whole before a list leads to it.
static struct name **buckets, *first, *last;
static struct lock lock;
static struct arena arena;

static struct name **bucket_of(const char *text, size_t *size)
{
    uint64_t hash = 0;

    for (*size = 0; *size < LONGEST_NAME && text[*size] != '\0'; ++*size)
        hash = hash * 33 + (unsigned char)text[*size];
    return &buckets[trace_hash_word(0, hash) % BUCKETS];
}

struct name *names_find(enum trace_name_kind kind, const char *text)
{
    if (__atomic_load_n(&buckets, __ATOMIC_ACQUIRE) == NULL)
        return NULL;
    size_t size;
    struct name *name = __atomic_load_n(bucket_of(text, &size), __ATOMIC_ACQUIRE);

    while (name != NULL && (name->segment.kind != kind || name->segment.text_size != size ||
                            memcmp(name->text, text, size) != 0))
        name = name->chain;
    return name;
}

static void log_name(const struct name *name)
{
    size_t size = sizeof name->segment + name->segment.text_size;

    store_append(&name->segment.segment, size, size);
}

static struct name *create(enum trace_name_kind kind, const char *text)
{
    if (buckets == NULL)
        __atomic_store_n(&buckets, memory_map(BUCKETS * sizeof(struct name *)), __ATOMIC_RELEASE);
    if (buckets == NULL)
        return NULL;
    size_t size;
    struct name **bucket = bucket_of(text, &size);
    struct name *name = arena_allocate(&arena, sizeof *name + size);

    if (name == NULL)
        return NULL;
    name->chain = *bucket;
    name->segment = (struct trace_name){.segment.type = TRACE_SEGMENT_NAME,
                                        .id = last != NULL ? last->segment.id + 1 : 1,
                                        .kind = kind,
                                        .text_size = (uint16_t)size};
    memcpy(name->text, text, size);
    log_name(name);
    __atomic_store_n(last != NULL ? &last->next : &first, name, __ATOMIC_RELEASE);
    last = name;
    __atomic_store_n(bucket, name, __ATOMIC_RELEASE);
    return name;
}

struct name *names_add(enum trace_name_kind kind, const char *text)
{
    lock_acquire(&lock);
    struct name *name = names_find(kind, text);
    bool is_past_limit = name == NULL && last != NULL && last->segment.id >= MOST_NAMES;

    if (is_past_limit)
        name = names_find(kind, text = NAME_PAST_LIMIT);
    if (name == NULL)
        name = create(kind, text);
    lock_release(&lock);
    if (name == NULL || is_past_limit)
        store_note_loss(TRACE_LOSS_NAMES, 0);
    return name;
}

struct trace_gauge *names_gauge(struct name *name)
{
    struct trace_gauge contents = {.segment.type = TRACE_SEGMENT_GAUGE,
                                   .name = name->segment.id,
                                   .min = INT64_MAX,
                                   .max = INT64_MIN};

    lock_acquire(&lock);
    if (name->gauge == NULL)
        __atomic_store_n(&name->gauge,
                         store_append(&contents.segment, sizeof contents, sizeof contents),
                         __ATOMIC_RELEASE);
    lock_release(&lock);
    return name->gauge;
}

// Another thread of the parent may have been adding one.
void names_start_again(void)
{
    lock = (struct lock){0};
    arena = (struct arena){0};
    for (struct name *name = first; name != NULL; name = name->next) {
        if (name->gauge != NULL)
            name->gauge = NULL;
        log_name(name);
        last = name;
    }
}
