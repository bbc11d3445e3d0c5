// Two methods jump to each other through thunks, 1,000 calls at a time.
#define KEPT __attribute__((noinline))

struct First {
    virtual void first()
    {
    }
};

struct Player {
    virtual void hit(int remaining) = 0;
    Player *volatile other = nullptr;
};

struct Left : First, Player {
    KEPT void hit(int remaining) override
    {
        if (remaining > 0)
            other->hit(remaining - 1);
    }
};

struct Right : First, Player {
    KEPT void hit(int remaining) override
    {
        if (remaining > 0)
            other->hit(remaining - 1);
    }
};

int main()
{
    Left left;
    Right right;

    left.other = &right;
    right.other = &left;
    for (int i = 0; i < 3; i++)
        right.other->hit(999);
    return 0;
}
