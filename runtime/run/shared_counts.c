#include "runtime/run/shared_counts.h"

#include <errno.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"

struct inbox {
    char magic[8];
    uint64_t run_id;
    uint32_t creator;
    struct trace_outcome counts;
};

static struct inbox *inbox;
static int own_id = NO_INBOX;

struct trace_outcome *inbox_counts(void)
{
    return inbox != NULL ? &inbox->counts : NULL;
}

int inbox_id(void)
{
    return own_id;
}

uint32_t inbox_creator(void)
{
    return inbox->creator;
}

bool inbox_is_shared(void)
{
    struct shmid_ds status = {0};

    return inbox != NULL && SYSTEM(shmctl, own_id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

static struct inbox *attach(int id)
{
    long address = SYSTEM(shmat, id, NULL, 0);

    return address < 0 ? NULL : (struct inbox *)address;
}

static bool may_be_inbox(const struct shmid_ds *status)
{
    return status->shm_segsz == sizeof *inbox && status->shm_perm.mode & SHM_DEST;
}

// A `run_id` of 0 stands for any. The id may have gone to another program's memory by now.
void inbox_join(int id, uint64_t run_id)
{
    struct shmid_ds status = {0};

    if (id == NO_INBOX || SYSTEM(shmctl, id, IPC_STAT, &status) != 0 || !may_be_inbox(&status))
        return;
    struct inbox *found = attach(id);

    if (found == NULL)
        return;
    if (__builtin_memcmp(found->magic, TRACE_MAGIC, sizeof found->magic) != 0 ||
        (run_id != 0 && found->run_id != run_id)) {
        SYSTEM(shmdt, found);
        return;
    }
    inbox = found;
    own_id = id;
}

void inbox_join_ancestors(void)
{
    struct shm_info all;
    long last = SYSTEM(shmctl, 0, SHM_INFO, &all);

    for (long index = last; index >= 0 && inbox == NULL; index--) {
        struct shmid_ds status = {0};
        long id = SYSTEM(shmctl, index, SHM_STAT, &status);

        if (id >= 0 && may_be_inbox(&status) &&
            identity_is_self_or_ancestor(status.shm_cpid, identity_start_time(status.shm_cpid)))
            inbox_join((int)id, 0);
    }
}

void inbox_create(uint64_t run_id)
{
    // Memory that a sandbox would not let it remove would stay until the next boot.
    if (inbox != NULL || SYSTEM(shmctl, NO_INBOX, IPC_RMID, NULL) != -EINVAL)
        return;
    long id = SYSTEM(shmget, IPC_PRIVATE, sizeof *inbox, DEFFILEMODE);

    if (id < 0)
        return;
    inbox = attach((int)id);
    // Linux lets others attach it even so, for as long as anyone has it.
    SYSTEM(shmctl, id, IPC_RMID, NULL);
    if (inbox == NULL)
        return;
    own_id = (int)id;
    inbox->run_id = run_id;
    inbox->creator = (uint32_t)SYSTEM(getpid, 0);
    __builtin_memcpy(inbox->magic, TRACE_MAGIC, sizeof inbox->magic);
}
