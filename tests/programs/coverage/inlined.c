// Functions that the optimiser may leave no copy of.
static volatile int total, never;

static inline void inlined_and_run(void)
{
    total += 1;
}

static inline void inlined_and_skipped(void)
{
    total *= 3;
}

static inline void inlined_in_uncalled(void)
{
    total -= 5;
}

__attribute__((noinline)) void uncalled(void)
{
    inlined_in_uncalled();
}

__attribute__((noinline, no_instrument_function)) void without_hooks(void)
{
    total ^= 7;
}

int main(void)
{
    inlined_and_run();
    if (never) {
        inlined_and_skipped();
        without_hooks();
    }
    return 0;
}
