#include "runtime/probes/pages.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include "runtime/os/system.h"

#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

enum { FEW_PAGES = 16 }; // to read them costs less than to ask which are used

void pages_open(struct pages *pages, struct world *world)
{
    pages->world = world;
    pages->page_bits = (unsigned)__builtin_ctzl(getauxval(AT_PAGESZ));
    pages->pagemap = system_open("/proc/thread-self/pagemap", O_RDONLY, 0);
}

void pages_close(struct pages *pages)
{
    if (pages->pagemap >= 0)
        SYSTEM(close, pages->pagemap);
}

static bool is_readable(struct pages *pages, uintptr_t page)
{
    uintptr_t *remembered = &pages->readable[page % PAGES_REMEMBERED];

    pages->interrupted |= !world_is_stopped(pages->world);
    if (pages->interrupted)
        return false;
    if (*remembered != ~page && system_is_readable(page << pages->page_bits))
        *remembered = ~page;
    return *remembered == ~page;
}

// `ahead` pages from this one will be asked about. True if the kernel does not say.
static bool was_touched(struct pages *pages, uintptr_t page, uintptr_t ahead)
{
    if (page - pages->window_start >= pages->window_size) {
        size_t count = ahead < PAGES_IN_WINDOW ? ahead : PAGES_IN_WINDOW;
        long size = SYSTEM(pread64, pages->pagemap, pages->window, count * sizeof *pages->window,
                           page * sizeof *pages->window);

        pages->window_start = page;
        pages->window_size = size > 0 ? size / sizeof *pages->window : 0;
        pages->interrupted |= !world_is_stopped(pages->world);
    }
    return pages->window_size == 0 ||
           (pages->window[page - pages->window_start] & PAGE_PRESENT_OR_SWAPPED) != 0;
}

bool pages_is_used(struct pages *pages, uintptr_t address)
{
    uintptr_t page = address >> pages->page_bits;

    return was_touched(pages, page, 1) && is_readable(pages, page);
}

void pages_read(struct pages *pages, uintptr_t start, uintptr_t end, words_reader *reader,
                void *state)
{
    unsigned bits = pages->page_bits;

    start = (start + sizeof start - 1) / sizeof start * sizeof start;
    end = end / sizeof end * sizeof end;
    if (start >= end)
        return;
    uintptr_t first = start >> bits, last = (end - 1) >> bits;

    for (uintptr_t page = first; page <= last && !pages->interrupted; page++) {
        if ((last - first < FEW_PAGES || was_touched(pages, page, last - page + 1)) &&
            is_readable(pages, page))
            reader(state, (const uintptr_t *)(page == first ? start : page << bits),
                   (const uintptr_t *)(page == last ? end : (page + 1) << bits));
    }
}
