#include "tools/sampler/keeping.h"

#include "tools/cache/cache.h"
#include "tools/sampler/background.h"

// The thread has the second batch while it runs. Each binary in either has one more user.
static struct batch {
    ARRAY(struct binary *) binaries;
} waiting, being_kept;

static struct background copier;

static void *keep_batch(void *unused)
{
    array_each(binary, &being_kept.binaries)
        cache_keep((*binary)->descriptor, (*binary)->path, (*binary)->build_id);
    return unused;
}

static void move_on(bool waits)
{
    if (!background_is_done(&copier, waits))
        return;
    array_each(binary, &being_kept.binaries)
        binary_release(*binary);
    array_move(&being_kept.binaries, &waiting.binaries);
    if (being_kept.binaries.count != 0)
        background_start(&copier, keep_batch, NULL);
}

void keeping_add(struct binary *binary)
{
    if (binary->is_kept || binary->descriptor < 0)
        return;
    binary->is_kept = true;
    binary->users++;
    array_append(&waiting.binaries, binary);
}

void keeping_catch_up(bool waits)
{
    move_on(waits);
    if (waits)
        move_on(true);
}
