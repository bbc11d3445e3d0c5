#include "runtime/store/extents.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"

enum {
    SMALLEST_EXTENT = 256 << 10,
    LARGEST_EXTENT = 256 << 20,
    MOST_EXTENTS = 512,
    // Kept ready, for a daemon that will lose its descriptors and its right to reopen the file.
    SPARE_ROOM = 192 << 10,
};

struct extent {
    char *address;
    uint64_t start, end;
};

struct first_page store_first_page;

static struct extent extents[MOST_EXTENTS], parents_first;
static struct layout {
    size_t count, current;
    uint64_t mapped;   // the end of the last extent
    uint64_t reserved; // the file's size: less than `mapped` only once trimmed
    bool buffered, trimmed;
} layout;

static int reserve_up_to(uint64_t end)
{
    int error = end > layout.reserved ? file_reserve(layout.reserved, end - layout.reserved) : 0;

    if (error == 0 && end > layout.reserved)
        layout.reserved = end;
    return error;
}

static int map_extent(size_t size, char **address)
{
    int error = reserve_up_to(layout.mapped + size);

    if (error == 0 && !layout.buffered) {
        error = file_map(layout.mapped, size, address);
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
    if (file_truncate(length) == 0)
        layout.reserved = length;
}

void extents_untrim(void)
{
    layout.trimmed = reserve_up_to(layout.mapped) != 0;
}

void extents_become_buffered(void)
{
    layout.buffered = true;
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
    if (error == 0 && !layout.buffered && (error = file_map(0, size, &page)) != 0)
        abandon_first_page();
    return error;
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
