// The plugin. An optimizer inlines `twice`, so only hooks from before inlining see it.
int plugin_run(int count);

static inline int twice(int value)
{
    return 2 * value;
}

__attribute__((noinline)) static int plugin_step(int value)
{
    volatile int result = twice(value);

    return result;
}

int plugin_run(int count)
{
    int sum = 0;

    for (int value = 0; value < count; value++)
        sum += plugin_step(value);
    return sum;
}
