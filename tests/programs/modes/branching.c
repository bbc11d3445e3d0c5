// Recursion from two call sites. Usage: branching direct|mutual HEIGHT LEVELS
// Prints the calls of `left` and of `right` in the first LEVELS levels.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_mutual, levels;
static volatile long calls[2];

static void right(int height, int level);

__attribute__((noinline)) static void left(int height, int level)
{
    if (height > 0) {
        left(height - 1, level + 1);
        if (is_mutual)
            right(height - 1, level + 1);
        else
            left(height - 1, level + 1);
    }
    calls[0] += level <= levels;
}

__attribute__((noinline)) static void right(int height, int level)
{
    if (height > 0) {
        left(height - 1, level + 1);
        right(height - 1, level + 1);
    }
    calls[1] += level <= levels;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    is_mutual = strcmp(arguments[1], "mutual") == 0;
    levels = (int)strtol(arguments[3], NULL, 10);
    left((int)strtol(arguments[2], NULL, 10), 1);
    printf("%ld %ld\n", calls[0], calls[1]);
    return 0;
}
