#include "runtime/store/extents.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 // from Linux 5.14
#endif

enum {
    SMALLEST_EXTENT = 256 << 10,
    LARGEST_EXTENT = 256 << 20,
    MOST_EXTENTS = 512,
    // Kept ready, for a daemon that will lose its descriptors and its right to reopen the file.
    SPARE_ROOM = 192 << 10,
    SPARSE_EXTENT = 32 << 20,
    LARGEST_FILE_TO_UNSHARE = 64 << 20, // a larger one would hold the program up for too long
};

struct extent {
    char *address;
    uint64_t start, end;
};

static struct extent extents[MOST_EXTENTS], parents_first;
static struct layout {
    size_t count, current;
    uint64_t mapped;   // the end of the last extent
    uint64_t reserved; // the file's size: less than `mapped` only once trimmed
    bool buffered, trimmed;
    bool is_sparse;    // the last extent is within the file, but has blocks only up to `reserved`
    bool has_odd_size; // see trace_size_means_batches
} layout;

// The kernel's own store to a page gives it a block, or fails without a signal. The runtime needs
// this system call anyway.
static int touch_up_to(uint64_t end)
{
    const struct extent *last = &extents[layout.count - 1];

    for (; layout.reserved < end; layout.reserved += SMALLEST_PAGE) {
        uint64_t *word = (uint64_t *)(last->address + (layout.reserved - last->start));

        if (SYSTEM(rt_sigprocmask, SIG_SETMASK, NULL, word, sizeof *word) != 0)
            return -ENOSPC;
        *word = 0;
    }
    return 0;
}

static int reserve_up_to(uint64_t end)
{
    if (end <= layout.reserved)
        return 0;
    if (layout.is_sparse && end <= layout.mapped)
        return touch_up_to(end);
    int error = file_reserve(layout.reserved, end - layout.reserved);

    if (error == 0) {
        layout.reserved = end;
        layout.is_sparse = false;
    }
    if (layout.has_odd_size)
        file_truncate(layout.reserved + 1);
    return error;
}

static int map_extent(size_t size, char **address)
{
    int error = reserve_up_to(layout.mapped + size);

    if (error == 0 && !layout.buffered) {
        error = file_map(layout.mapped, size, address, MAP_SHARED);
        layout.buffered = layout.count == 0 && (error == -ENODEV || error == -EINVAL);
    }
    if (layout.buffered && layout.reserved >= layout.mapped + size) {
        *address = memory_map(size);
        error = *address != NULL ? 0 : -ENOMEM;
    }
    return error;
}

// When the full size is not to be had, settles for less, down to `least`.
static int add_extent(size_t least)
{
    size_t size = SMALLEST_EXTENT;
    char *address = NULL;
    int error = -EFBIG;

    while (size < layout.mapped / 4 && size < LARGEST_EXTENT)
        size *= 2;
    for (; size >= least && layout.count < MOST_EXTENTS; size /= 2) {
        error = map_extent(size, &address);
        if (error == 0) {
            extents[layout.count++] = (struct extent){address, layout.mapped, layout.mapped + size};
            layout.mapped += size;
        }
        if (error != -ENOSPC && error != -EDQUOT && error != -EFBIG && error != -ENOMEM)
            break;
    }
    return error;
}

int extents_take(uint64_t offset, size_t *size, char **address)
{
    int error = offset == layout.mapped ? add_extent(getauxval(AT_PAGESZ)) : 0;

    if (error != 0)
        return error;
    if (offset == extents[layout.current].end)
        layout.current++;
    const struct extent *extent = &extents[layout.current];

    if (*size > extent->end - offset)
        *size = extent->end - offset;
    *address = extent->address + (offset - extent->start);
    if (!layout.trimmed && layout.mapped - offset < SPARE_ROOM)
        add_extent(SMALLEST_EXTENT);
    return reserve_up_to(offset + *size);
}

int extents_skip_to(uint64_t offset)
{
    int error = 0;

    // Reserving may write zeros, so it must start past those bytes. Sparse room goes by pages.
    if (layout.reserved < offset && layout.is_sparse && offset <= layout.mapped)
        layout.reserved = (offset + SMALLEST_PAGE - 1) / SMALLEST_PAGE * SMALLEST_PAGE;
    else if (layout.reserved < offset)
        layout.reserved = offset;
    while (error == 0 && layout.mapped < offset)
        error = add_extent(getauxval(AT_PAGESZ));
    while (error == 0 && extents[layout.current].end < offset)
        layout.current++;
    return error;
}

void extents_add_sparse(void)
{
    char *address = NULL;
    uint64_t end = layout.mapped + SPARSE_EXTENT;

    if (layout.buffered || layout.is_sparse || layout.reserved != layout.mapped ||
        layout.count == 0 || layout.count == MOST_EXTENTS || file_truncate(end) != 0)
        return;
    if (file_map(layout.mapped, SPARSE_EXTENT, &address, MAP_SHARED) != 0) {
        file_truncate(layout.mapped);
        return;
    }
    // Or the kernel would read ahead in large pages, each of which needs many blocks at once.
    SYSTEM(madvise, address, SPARSE_EXTENT, MADV_RANDOM);
    extents[layout.count++] = (struct extent){address, layout.mapped, end};
    layout.mapped = end;
    layout.is_sparse = true;
}

void extents_shrink_sparse(void)
{
    uint64_t end = (layout.reserved / SMALLEST_EXTENT + 1) * SMALLEST_EXTENT;

    if (!layout.is_sparse || end >= layout.mapped)
        return;
    struct extent *last = &extents[layout.count - 1];

    if (SYSTEM(munmap, last->address + (end - last->start), layout.mapped - end) == 0)
        layout.mapped = last->end = end;
}

bool extents_are_buffered(void)
{
    return layout.buffered;
}

int extents_write_out(uint64_t length)
{
    int error = 0;

    for (size_t i = layout.current + 1; i-- > 0 && error == 0;) {
        const struct extent *extent = &extents[i];
        uint64_t end = extent->end < length ? extent->end : length;
        uint64_t start = i == 0 ? FIRST_PAGE_USED : extent->start;

        error = file_write(extent->address + (start - extent->start), end - start, start);
    }
    return error != 0 ? error : file_write(&store_first_page, FIRST_PAGE_USED, 0);
}

void extents_copy(char *destination, uint64_t offset, size_t size)
{
    for (const struct extent *extent = extents; size > 0; extent++) {
        size_t part = offset >= extent->end ? 0 : extent->end - offset;

        part = part < size ? part : size;
        if (part != 0)
            memcpy(destination, extent->address + (offset - extent->start), part);
        destination += part;
        offset += part;
        size -= part;
    }
}

void extents_trim(uint64_t length)
{
    layout.trimmed = true;
    if (file_truncate(length) == 0) {
        layout.reserved = length;
        layout.is_sparse = false;
    }
}

void extents_untrim(void)
{
    layout.trimmed = !layout.is_sparse && reserve_up_to(layout.mapped) != 0;
}

void extents_become_buffered(void)
{
    layout.buffered = true;
    layout.is_sparse = false;
}

// The kernel does what a store to each page would, but fails without a signal.
static bool unshare(void)
{
    for (const struct extent *extent = extents; extent < extents + layout.count; extent++) {
        uint64_t end = extent->end < layout.reserved ? extent->end : layout.reserved;

        if (end > extent->start &&
            SYSTEM(madvise, extent->address, end - extent->start, MADV_POPULATE_WRITE) != 0)
            return false;
    }
    return true;
}

bool extents_secure(void)
{
    enum file_risk risk = file_assess(layout.reserved);

    return risk == FILE_IS_SAFE ||
           (risk == FILE_SHARES_BLOCKS && (layout.reserved > LARGEST_FILE_TO_UNSHARE || unshare()));
}

// A private mapping starts with the file's bytes, so other threads may go on storing meanwhile.
void extents_make_private(void)
{
    uint32_t flags = first_page_flags() | TRACE_PROCESS_BUFFERED;
    char *page = (char *)&store_first_page;

    layout.has_odd_size =
        file_write(&flags, sizeof flags, offsetof(struct trace_header, flags)) != 0;
    if (layout.has_odd_size)
        file_truncate((layout.is_sparse ? layout.mapped : layout.reserved) + 1);
    file_map(0, FIRST_PAGE_USED, &page, MAP_PRIVATE);
    for (struct extent *extent = extents; extent < extents + layout.count; extent++)
        file_map(extent->start, extent->end - extent->start, &extent->address, MAP_PRIVATE);
}

static void abandon(const struct extent *extent)
{
    SYSTEM(mmap, extent->address, extent->end - extent->start, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
}

static void abandon_first_page(void)
{
    abandon(&(struct extent){(char *)&store_first_page, 0, FIRST_PAGE_USED});
}

int extents_start(char **header)
{
    size_t size = FIRST_PAGE_USED;
    char *page = (char *)&store_first_page;
    int error = extents_take(0, &size, header);

    // A fixed mapping that fails may leave a hole.
    if (error == 0 && !layout.buffered && (error = file_map(0, size, &page, MAP_SHARED)) != 0)
        abandon_first_page();
    return error;
}

void extents_leave_first_page(void)
{
    if (layout.count != 0 && !layout.buffered) {
        struct trace_header header = store_first_page.header;
        struct trace_control control = store_first_page.control;

        abandon_first_page();
        store_first_page.header = header;
        store_first_page.control = control;
    }
}

void extents_abandon(void)
{
    if (layout.count != 0)
        abandon_first_page();
    parents_first = layout.count != 0 ? extents[0] : (struct extent){0};
    for (size_t i = 1; i < layout.count; i++)
        abandon(&extents[i]);
    layout = (struct layout){0};
}

void extents_abandon_header(void)
{
    if (parents_first.address != NULL)
        abandon(&parents_first);
}
