// The runtime's private copies of the few <string.h> functions that it and the compiler call.
//
// libc's would not do. The program or a sanitizer may have replaced them, they may not be
// relocated yet when the first hook runs, and they overwrite vector registers that hold arguments.
#include <stddef.h>

#define PRIVATE __attribute__((visibility("hidden"), used))

PRIVATE void *memcpy(void *restrict to, const void *restrict from, size_t size);
PRIVATE void *memset(void *to, int byte, size_t size);
PRIVATE int memcmp(const void *left, const void *right, size_t size);
PRIVATE size_t strlen(const char *text);

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    unsigned long word = (unsigned char)byte * (~0ul / 0xff);
    size_t i = 0;

    for (; i + sizeof word <= size; i += sizeof word)
        __builtin_memcpy((char *)to + i, &word, sizeof word);
    for (; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right;

    for (size_t i = 0; i < size; i++) {
        if (a[i] != b[i])
            return a[i] - b[i];
    }
    return 0;
}

size_t strlen(const char *text)
{
    size_t size = 0;

    while (text[size] != '\0')
        size++;
    return size;
}
