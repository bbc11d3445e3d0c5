// With -DNEW, a light call site is added beside a heavy one, and a function goes.
volatile long sink;

__attribute__((noipa)) void scan(int steps)
{
    for (int step = 0; step < steps; step++)
        sink += step;
}

#ifndef NEW
__attribute__((noipa)) void retired(void) // vanishes
{
    sink = 0;
}
#endif

int main(void)
{
    for (int round = 0; round < 500; round++)
        scan(20000);
#ifdef NEW
    for (int round = 0; round < 100; round++)
        scan(10000); // added
#else
    retired(); // removed
#endif
}
