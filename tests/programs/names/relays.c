// Laid out as the vDSO of many kernels is: entries that jump to code with no exported symbol.
static volatile long total;

__attribute__((noinline)) static long inner(long value)
{
    return total += value;
}

__attribute__((noinline)) static long shared(long value)
{
    return total -= value;
}

long __vdso_time(long value)
{
    return inner(value);
}

extern long time(long value) __attribute__((weak, alias("__vdso_time")));

long __vdso_one(long value)
{
    return shared(value + 1);
}

long __vdso_other(long value)
{
    return shared(value + 2);
}
