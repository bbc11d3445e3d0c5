// Each method is called 10 times directly and 100 times through a thunk. Compilers copy a short
// method into its thunk, and call or jump to one that is KEPT.
#define KEPT __attribute__((noinline))

static volatile long sink;

struct First {
    virtual void first()
    {
    }
    long a;
};

struct Second {
    virtual void copied() = 0;
    virtual void kept() = 0;
    virtual Second *copied_result() = 0;
    virtual Second *kept_result() = 0;
    virtual Second *nests(int depth) = 0;
    long b;
};

struct Shared {
    virtual void copied_virtual() = 0;
    virtual void kept_virtual() = 0;
    long c;
};

struct Both : First, Second, virtual Shared {
    void copied() override;
    KEPT void kept() override;
    Both *copied_result() override;
    KEPT Both *kept_result() override;
    KEPT Both *nests(int depth) override;
    void copied_virtual() override;
    KEPT void kept_virtual() override;
};

#ifdef METHODS
KEPT void leaf()
{
    sink = sink + 1;
}

void Both::copied()
{
    sink = 1;
}

void Both::kept()
{
    leaf();
    sink = 2;
}

Both *Both::copied_result()
{
    sink = 3;
    return this;
}

Both *Both::kept_result()
{
    leaf();
    return this;
}

Both *Both::nests(int depth)
{
    Second *volatile second = this;

    if (depth > 0)
        second->nests(depth - 1);
    return this;
}

void Both::copied_virtual()
{
    sink = 4;
}

void Both::kept_virtual()
{
    leaf();
    sink = 5;
}
#else
#define CALL(base, method, ...)                                                                    \
    for (int i = 0; i < 110; i++) {                                                                \
        auto volatile direct = &Both::method;                                                      \
        base *volatile through = &both;                                                            \
        i < 10 ? (void)(both.*direct)(__VA_ARGS__) : (void)through->method(__VA_ARGS__);           \
    }

KEPT void jumps(Second *second)
{
    second->kept();
}

KEPT void jumps_virtual(Shared *shared)
{
    shared->kept_virtual();
}

int main()
{
    Both both;

    CALL(Second, copied)
    CALL(Second, kept)
    CALL(Second, copied_result)
    CALL(Second, kept_result)
    CALL(Second, nests, 3)
    CALL(Shared, copied_virtual)
    CALL(Shared, kept_virtual)
#ifdef JUMPS
    for (int i = 0; i < JUMPS; i++) {
        jumps(&both);
        jumps_virtual(&both);
    }
#endif
    return 0;
}
#endif
