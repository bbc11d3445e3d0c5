// alloca, variable-length arrays and over-aligned locals give one function frames of many sizes.
//
// expect edge main with_alloca 500
// expect edge with_alloca with_array 1500
// expect edge with_array realigned 1500
// expect edge realigned both 1500
// expect edge both both 3000
// expect edge both leaf 4500
// expect edge with_alloca leaf 500
// expect stdout misaligned 0
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>

static char *volatile sink;
static int misaligned;

static void leaf(void)
{
    sink = 0;
}

static void both(int size, int depth)
{
    _Alignas(256) char aligned[8];
    char array[size];

    sink = array;
    sink = aligned;
    misaligned += (uintptr_t)sink % 256 != 0;
    if (depth > 0)
        both(size + 24, depth - 1);
    leaf();
}

__attribute__((noinline)) static void realigned(int size)
{
    _Alignas(4096) char page[16];

    sink = page;
    misaligned += (uintptr_t)sink % 4096 != 0;
    both(size, 2);
}

static void with_array(int size)
{
    char array[size];

    sink = array;
    realigned(size);
}

static void with_alloca(int size)
{
    for (int i = 0; i < 3; i++) {
        sink = alloca(size);
        with_array(size);
    }
    leaf();
}

int main(void)
{
    for (int i = 0; i < 500; i++)
        with_alloca(1 + i * 997 % 20000);
    printf("misaligned %d\n", misaligned);
}
