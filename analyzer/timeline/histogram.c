#include "analyzer/timeline/histogram.h"

#include "analyzer/base/memory.h"

enum { PRECISION = 7, FIRST_CAPACITY = 4 };

// Like a floating-point number: the place of the top bit, then the PRECISION bits after it.
static uint16_t key_of(int64_t value)
{
    int shift = 63 - __builtin_clzll(value | 1 << PRECISION) - PRECISION;

    return (shift << PRECISION) + (value >> shift);
}

static struct bin *find(const struct histogram *histogram, uint16_t key)
{
    uint32_t index = key * UINT32_C(0x9e3779b1) >> 16;

    for (;; index++) {
        struct bin *bin = &histogram->bins[index & (histogram->capacity - 1)];

        if (bin->count == 0 || bin->key == key)
            return bin;
    }
}

static void grow(struct histogram *histogram)
{
    struct histogram old = *histogram;

    histogram->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    histogram->bins = memory_allocate(histogram->capacity, sizeof *histogram->bins);
    for (uint32_t index = 0; index < old.capacity; index++) {
        if (old.bins[index].count != 0)
            *find(histogram, old.bins[index].key) = old.bins[index];
    }
    free(old.bins);
}

void histogram_add(struct histogram *histogram, int64_t value, bool is_doubtful)
{
    uint16_t key = key_of(value);

    if (4 * histogram->used >= 3 * histogram->capacity)
        grow(histogram);

    struct bin *bin = find(histogram, key);

    histogram->used += bin->count == 0;
    if (bin->count == 0 || value > bin->greatest)
        *bin = (struct bin){bin->count, value, key, is_doubtful};
    bin->count++;
}

static int compare_bins(const void *left_item, const void *right_item)
{
    const struct bin *left = left_item, *right = right_item;

    return COMPARE(left->count == 0, right->count == 0) ?: COMPARE(left->key, right->key);
}

void histogram_sort(struct histogram *histogram)
{
    if (histogram->bins)
        qsort(histogram->bins, histogram->capacity, sizeof *histogram->bins, compare_bins);
}

const struct bin *histogram_at(const struct histogram *histogram, int64_t rank)
{
    const struct bin *bin = histogram->bins;

    for (; rank > bin->count; bin++)
        rank -= bin->count;
    return bin;
}

void histogram_free(struct histogram *histogram)
{
    free(histogram->bins);
}
