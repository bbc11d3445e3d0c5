// Overwrites its anonymous memory a page's length at a time and puts it back, as a database's crash
// handler does. The pieces overlap, so that their edges fall everywhere. The argument picks the
// pattern. Prints its number of calls of `step`.
//
// With -DLIBRARY it is a library. With -DUSER it calls that one while each piece is overwritten.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void in_library(void);

#ifdef LIBRARY
void in_library(void)
{
}
#else
enum { MOST_RANGES = 64, WORDS = 512, STRIDE = 8 };

__attribute__((noinline)) static void step(volatile uintptr_t *words, const uintptr_t *values)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = values[i];
}

static size_t find_ranges(uintptr_t ranges[][2])
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *rest;
    size_t count = 0;

    while (maps != NULL && count < MOST_RANGES && fgets(line, sizeof line, maps) != NULL) {
        ranges[count][0] = strtoul(line, &rest, 16);
        ranges[count][1] = strtoul(rest + 1, &rest, 16);
        count += strncmp(rest, " rw", 3) == 0 && strstr(rest, " 00:00 ") && !strstr(rest, "[stack");
    }
    if (maps != NULL)
        fclose(maps);
    return count;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    char pattern = arguments[1][0];
    uintptr_t ranges[MOST_RANGES][2], kept[WORDS], written[WORDS];
    long steps = 0;

#ifdef USER
    in_library();
#endif
    for (size_t range = find_ranges(ranges); range-- > 0;) {
        for (volatile uintptr_t *at = (uintptr_t *)ranges[range][0];
             at + WORDS <= (uintptr_t *)ranges[range][1]; at += STRIDE, steps += 2) {
            for (size_t i = 0; i < WORDS; i++) {
                kept[i] = at[i];
                written[i] = pattern == 'i' ? ~at[i] : pattern == 'a' ? (uintptr_t)&at[i] : 0;
            }
            step(at, written);
#ifdef USER
            in_library();
#endif
            step(at, kept);
#ifdef USER
            dlclose(dlopen(NULL, RTLD_NOW)); // so that the next call is looked up anew
#endif
        }
    }
    printf("%ld\n", steps);
    return 0;
}
#endif
