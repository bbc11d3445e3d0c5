// Functions whose code the loader chooses.
static volatile int sink, prefers_wide = 1;

__attribute__((noinline)) int leaf(int x)
{
    return sink += x;
}

__attribute__((target_clones("arch=haswell", "sse4.2", "default"))) int cloned(int x)
{
    return leaf(x) + 1;
}

__attribute__((target_clones("sse4.2", "default"))) static int cloned_here(int x)
{
    return leaf(x) + 2;
}

static int add_wide(int x)
{
    return leaf(x) + 3;
}

static int add_narrow(int x)
{
    return leaf(x) + 4;
}

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((used)) int (*pick_add(void))(int)
{
    return prefers_wide ? add_wide : add_narrow;
}

int add(int x) __attribute__((ifunc("pick_add")));

__attribute__((noinline)) int jumps(int x)
{
    return cloned(x + 1);
}

int run(void)
{
    int total = 0;

    for (int i = 0; i < 100; i++)
        total += cloned(i) + cloned_here(i) + add(i) + jumps(i);
    return total;
}

#ifndef LIBRARY
int main(void)
{
    int (*volatile start)(void) = run;

    return start() == 0;
}
#endif
