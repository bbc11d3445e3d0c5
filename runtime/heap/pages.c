#include "runtime/heap/pages.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"

// In an entry of /proc/self/pagemap. A guard page counts as swapped.
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_OF_FILE (UINT64_C(1) << 61) // or of shared memory
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

enum { FEW_PAGES = 16 }; // to read them costs less than to ask which are used

// A page that is written once, in a forked child. While no other process has it, none has a page
// that the child wrote later.
static volatile char *witness;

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

// `ahead` pages from this one will be asked about. Swapped, if the kernel does not say.
static uint64_t entry_of(struct pages *pages, uintptr_t page, uintptr_t ahead)
{
    if (page - pages->window_start >= pages->window_size) {
        size_t count = ahead < PAGES_IN_WINDOW ? ahead : PAGES_IN_WINDOW;
        long size = SYSTEM(pread64, pages->pagemap, pages->window, count * sizeof *pages->window,
                           page * sizeof *pages->window);

        pages->window_start = page;
        pages->window_size = size > 0 ? size / sizeof *pages->window : 0;
        pages->interrupted |= !world_is_stopped(pages->world);
    }
    return pages->window_size != 0 ? pages->window[page - pages->window_start] : PAGE_SWAPPED;
}

// A write gives a child a copy of the page that it shared with its parent.
static bool matters(struct pages *pages, uintptr_t page, uintptr_t ahead)
{
    uint64_t own = pages->only_written ? PAGE_EXCLUSIVE | PAGE_OF_FILE : PAGE_PRESENT;

    return (entry_of(pages, page, ahead) & (own | PAGE_SWAPPED)) != 0;
}

void pages_note_fork(void)
{
    witness = memory_map(SMALLEST_PAGE);
    if (witness != NULL)
        *witness = 1;
}

// The kernel may merge equal pages of two processes, if it is asked to.
static bool has_merged_pages(void)
{
    char count[24];

    return system_read_text("/proc/self/ksm_merging_pages", count, sizeof count) > 0 &&
           count[0] != '0';
}

bool pages_skip_inherited(struct pages *pages)
{
    pages->only_written =
        witness != NULL &&
        entry_of(pages, (uintptr_t)witness >> pages->page_bits, 1) & PAGE_EXCLUSIVE &&
        !has_merged_pages();
    return pages->only_written;
}

bool pages_any_matter(struct pages *pages, uintptr_t start, uintptr_t end)
{
    if (!pages->only_written)
        return true;
    for (uintptr_t page = start >> pages->page_bits; page <= end >> pages->page_bits; page++) {
        // Callers go upwards, but their ranges overlap a little.
        if (page - pages->window_start >= pages->window_size && page >= FEW_PAGES)
            entry_of(pages, page - FEW_PAGES, PAGES_IN_WINDOW / 8);
        if (matters(pages, page, 1))
            return true;
    }
    return false;
}

uintptr_t pages_find_guard(struct pages *pages, uintptr_t start, uintptr_t end)
{
    uintptr_t found = 0, last = end >> pages->page_bits;

    for (uintptr_t page = start >> pages->page_bits; page < last && !pages->interrupted; page++) {
        if (entry_of(pages, page, last - page) & PAGE_SWAPPED && !is_readable(pages, page))
            found = (page + 1) << pages->page_bits;
        else if (found != 0)
            break;
    }
    return found;
}

bool pages_is_used(struct pages *pages, uintptr_t address)
{
    uintptr_t page = address >> pages->page_bits;

    return entry_of(pages, page, 1) & (PAGE_PRESENT | PAGE_SWAPPED) && is_readable(pages, page);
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
        if ((last - first < FEW_PAGES || matters(pages, page, last - page + 1)) &&
            is_readable(pages, page))
            reader(state, (const uintptr_t *)(page == first ? start : page << bits),
                   (const uintptr_t *)(page == last ? end : (page + 1) << bits));
    }
}
