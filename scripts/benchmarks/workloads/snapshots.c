// Makes many_paths.c's call paths, then prints the milliseconds that each of some snapshots takes.
// The arguments are that program's, and the number of snapshots.
#include <cprof.h>
#include <stdio.h>
#include <time.h>

#define main call_all_paths
#include "many_paths.c" // NOLINT(bugprone-suspicious-include)
#undef main

__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
    for (int left = argc > 2 ? atoi(argv[2]) : 0; left > 0; left--) {
        struct timespec start, end;

        if (call_all_paths(argc, argv) != 0 || clock_gettime(CLOCK_MONOTONIC, &start) != 0 ||
            cprof_snapshot(NULL) != 0 || clock_gettime(CLOCK_MONOTONIC, &end) != 0)
            return 1;
        printf("%f\n", (double)(end.tv_sec - start.tv_sec) * 1e3 +
                           (double)(end.tv_nsec - start.tv_nsec) / 1e6);
    }
    return 0;
}
