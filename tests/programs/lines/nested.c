// Inlined functions with hooks and without, and one that a recursion goes through.
#define INLINED __attribute__((always_inline)) static inline
#define NO_HOOKS __attribute__((no_instrument_function))

static volatile int sink;

__attribute__((noinline)) void leaf(void)
{
    sink = sink + 1;
}

NO_HOOKS INLINED void unhooked(void)
{
    leaf();
    sink = 0;
}

INLINED void hooked(void)
{
    unhooked();
}

__attribute__((noinline)) void walk(int depth);

NO_HOOKS INLINED void descend(int depth)
{
    walk(depth - 1);
    sink = depth;
}

void walk(int depth)
{
    if (depth > 0)
        descend(depth);
}

int main(void)
{
    for (int call = 0; call < 7; call++)
        hooked();
    walk(5);
}
