// See first.c. It computes for long enough to be sampled.
void second(void);

static void helper(void)
{
    for (volatile int step = 0; step < 5000000; step++) {
    }
}

void second(void)
{
    helper();
    helper();
}
