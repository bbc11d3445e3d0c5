// A child inherits the open call of `divides`, and spends much longer in it than its parent.
#include <sys/wait.h>

#include "known.h"

APART static int divides(void)
{
    burn(10 * MILLISECOND);
    int is_child = fork() == 0;

    if (is_child)
        doze(400 * MILLISECOND);
    AND_RETURN();
    return is_child;
}

int main(void)
{
    return divides() ? 0 : wait(NULL) < 0;
}
