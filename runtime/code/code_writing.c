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
static bool write_in_place(const uint8_t *at, uint8_t byte)
{
    size_t size = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)at / size * size;

    lock_acquire(&lock);
    bool was_writable = system_try_store((void *)page) >= 0;
    bool allowed =
        was_writable || SYSTEM(mprotect, page, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;

    if (allowed)
        *(volatile uint8_t *)at = byte;
    if (allowed && !was_writable)
        SYSTEM(mprotect, page, size, PROT_READ | PROT_EXEC);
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
