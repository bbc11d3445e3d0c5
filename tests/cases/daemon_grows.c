// After leaving its directory, the program closes every descriptor, puts a file of its own at each
// number, and only then needs megabytes of new records.
//
// expect edge path_6 path_7 16384
// expect edge main path_0 1
// expect stdout size 0, closed 0
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parts/many_paths.h"

enum { DESCRIPTORS = 1020 };

int main(void)
{
    struct stat status;
    int closed = 0;

    closefrom(3);
    int own = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);

    for (int number = 4; number < DESCRIPTORS; number++)
        dup2(own, number);
    if (chdir("/") != 0)
        return 1;
    path_0();
    for (int number = 3; number < DESCRIPTORS; number++)
        closed += fstat(number, &status) != 0;
    printf("size %ld, closed %d\n", (long)status.st_size, closed);
}
