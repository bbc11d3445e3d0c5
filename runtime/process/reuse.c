#include "runtime/process/reuse.h"

#include <string.h>

#include "runtime/settings/settings.h"

enum {
    // Threads are kept apart until both so many have ended, and those have made so many records.
    THREADS_APART = 64,
    RECORDS_APART = 16384,
    MOST_KEPT = 1024,
};

static struct ended {
    uint64_t threads, records;
    struct thread *kept;
    unsigned kept_count;
} ended;

// A timeline's events name one thread's records.
bool reuse_offer(struct thread *thread)
{
    ended.records += thread->segment->record_count;
    if (++ended.threads <= THREADS_APART || ended.records <= RECORDS_APART ||
        ended.kept_count == MOST_KEPT || settings.timeline.wanted)
        return false;
    thread->next = ended.kept;
    ended.kept = thread;
    ended.kept_count++;
    return true;
}

struct thread *reuse_take(uintptr_t first_function)
{
    struct thread **link = &ended.kept;

    while (*link != NULL && (*link)->first_function != first_function)
        link = &(*link)->next;
    struct thread *thread = *link;

    if (thread == NULL)
        return NULL;
    *link = thread->next;
    ended.kept_count--;
    return memset(thread, 0, offsetof(struct thread, arena));
}

void reuse_start_process(void)
{
    ended = (struct ended){0};
}
