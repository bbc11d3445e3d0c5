// Spends its time in the vDSO.
#include <time.h>

int main(void)
{
    struct timespec now;

    while (clock() < CLOCKS_PER_SEC / 10) {
        for (int round = 0; round < 10000; round++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return 0;
}
