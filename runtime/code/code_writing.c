#include "runtime/code/code_writing.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/os/system.h"

static struct lock lock;

// This leaves the page's protection alone. Newer kernels refuse it, and so do all for a process
// that is not dumpable.
static bool write_through_proc(const uint8_t *at, uint8_t byte)
{
    int descriptor = system_open("/proc/thread-self/mem", O_WRONLY, 0);

    if (descriptor < 0)
        return false;
    long written = SYSTEM(pwrite64, descriptor, &byte, 1, at);

    SYSTEM(close, descriptor);
    return written == 1;
}

// A program may have made its code writable itself, and then it must stay so.
bool code_open(struct open_code *open, uintptr_t start, size_t size)
{
    size_t page = getauxval(AT_PAGESZ), writable = 0;

    open->start = start / page * page;
    open->size = (start + size + page - 1) / page * page - open->start;
    for (size_t offset = 0; offset < open->size; offset += page)
        writable += system_try_store((void *)(open->start + offset)) >= 0 ? page : 0;
    if (writable != 0)
        return (open->size -= writable) == 0;
    return SYSTEM(mprotect, open->start, open->size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

void code_close(const struct open_code *open)
{
    if (open->size != 0)
        SYSTEM(mprotect, open->start, open->size, PROT_READ | PROT_EXEC);
}

static bool write_in_place(const uint8_t *at, uint8_t byte)
{
    struct open_code open;

    lock_acquire(&lock);
    bool allowed = code_open(&open, (uintptr_t)at, 1);

    if (allowed) {
        *(volatile uint8_t *)at = byte;
        code_close(&open);
    }
    lock_release(&lock);
    return allowed;
}

bool code_write_byte(const uint8_t *at, uint8_t byte)
{
    return write_through_proc(at, byte) || write_in_place(at, byte);
}

bool code_is_writable(void)
{
    const uint8_t *own = (const uint8_t *)code_writing_after_fork;

    return code_write_byte(own, *own);
}

void code_writing_after_fork(void)
{
    lock = (struct lock){0};
}
