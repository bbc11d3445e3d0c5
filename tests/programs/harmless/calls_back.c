// A library that calls its user back, and without -DLIBRARY that user.
#include <stdio.h>

int twice(int (*function)(int), int value);

#ifdef LIBRARY
int twice(int (*function)(int), int value)
{
    return function(function(value)) + 1;
}
#else
static int square(int value)
{
    return value * value;
}

int main(void)
{
    printf("%d\n", twice(square, 3));
    return 0;
}
#endif
