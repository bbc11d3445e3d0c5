// Makes 5,461 call paths, and no system call of its own.
#include <errno.h>

#include "../../cases/parts/many_paths.h"

int main(void)
{
    errno = EDOM;
    path_1();
    return errno == EDOM ? 42 : 1;
}
