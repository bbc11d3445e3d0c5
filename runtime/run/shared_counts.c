#include "runtime/run/shared_counts.h"

#include <errno.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"

struct shared_page {
    char magic[8];
    uint64_t run_id;
    uint32_t creator;
    struct trace_outcome counts;
};

static struct shared_page *page;
static int own_id = NO_SHARED_COUNTS;

struct trace_outcome *shared_counts_get(void)
{
    return page != NULL ? &page->counts : NULL;
}

int shared_counts_id(void)
{
    return own_id;
}

uint32_t shared_counts_creator(void)
{
    return page->creator;
}

bool shared_counts_is_shared(void)
{
    struct shmid_ds status = {0};

    return page != NULL && SYSTEM(shmctl, own_id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

static struct shared_page *attach(int id)
{
    long address = SYSTEM(shmat, id, NULL, 0);

    return address < 0 ? NULL : (struct shared_page *)address;
}

static bool may_be_ours(const struct shmid_ds *status)
{
    return status->shm_segsz == sizeof *page && status->shm_perm.mode & SHM_DEST;
}

// A `run_id` of 0 stands for any. The id may have gone to another program's memory by now.
void shared_counts_join(int id, uint64_t run_id)
{
    struct shmid_ds status = {0};

    if (id == NO_SHARED_COUNTS || SYSTEM(shmctl, id, IPC_STAT, &status) != 0 ||
        !may_be_ours(&status))
        return;
    struct shared_page *found = attach(id);

    if (found == NULL)
        return;
    if (__builtin_memcmp(found->magic, TRACE_MAGIC, sizeof found->magic) != 0 ||
        (run_id != 0 && found->run_id != run_id)) {
        SYSTEM(shmdt, found);
        return;
    }
    page = found;
    own_id = id;
}

void shared_counts_join_ancestors(void)
{
    struct shm_info all;
    long last = SYSTEM(shmctl, 0, SHM_INFO, &all);

    for (long index = last; index >= 0 && page == NULL; index--) {
        struct shmid_ds status = {0};
        long id = SYSTEM(shmctl, index, SHM_STAT, &status);

        if (id >= 0 && may_be_ours(&status) &&
            identity_is_self_or_ancestor(status.shm_cpid, identity_start_time(status.shm_cpid)))
            shared_counts_join((int)id, 0);
    }
}

void shared_counts_create(uint64_t run_id)
{
    // Memory that a sandbox would not let it remove would stay until the next boot.
    if (page != NULL || SYSTEM(shmctl, NO_SHARED_COUNTS, IPC_RMID, NULL) != -EINVAL)
        return;
    long id = SYSTEM(shmget, IPC_PRIVATE, sizeof *page, DEFFILEMODE);

    if (id < 0)
        return;
    page = attach((int)id);
    // Linux lets others attach it even so, for as long as anyone has it.
    SYSTEM(shmctl, id, IPC_RMID, NULL);
    if (page == NULL)
        return;
    own_id = (int)id;
    page->run_id = run_id;
    page->creator = (uint32_t)SYSTEM(getpid, 0);
    __builtin_memcpy(page->magic, TRACE_MAGIC, sizeof page->magic);
}
