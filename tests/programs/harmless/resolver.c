// A library whose ifunc resolver runs while it is relocated, and without -DLIBRARY its user.
#include <stdio.h>

int triple(int value);

#ifdef LIBRARY
static int by_product(int value)
{
    return 3 * value;
}

__attribute__((used)) static int (*choose(void))(int)
{
    return by_product;
}

__attribute__((visibility("hidden"), ifunc("choose"))) int chosen(int value);

int triple(int value)
{
    return chosen(value);
}
#else
int main(void)
{
    printf("%d\n", triple(triple(2)));
    return 0;
}
#endif
