// Pairs of functions with the same code, and names that are mere aliases.
#define KEPT __attribute__((noinline))

static volatile int factor = 7, sink;

extern "C" {
KEPT int price(int x)
{
    return x * factor + 1;
}

KEPT int weight(int x)
{
    return x * factor + 1;
}

KEPT int original(int x)
{
    return x * factor + 2;
}

int second_name(int x) __attribute__((alias("original")));
}

KEPT static int width(int x)
{
    return x * factor + 3;
}

KEPT static int height(int x)
{
    return x * factor + 3;
}

struct Box {
    KEPT Box();
    KEPT ~Box();
    KEPT int rows(int x);
    KEPT int columns(int x);
};

Box::Box()
{
    sink = 4;
}

Box::~Box()
{
    sink = 5;
}

int Box::rows(int x)
{
    return x * factor + 6;
}

int Box::columns(int x)
{
    return x * factor + 6;
}

#ifdef DERIVED
struct Crate : Box {
    ~Crate();
};

Crate::~Crate() = default;

static Crate crate;
#endif

int main()
{
    Box box;

    for (int i = 0; i < factor - 4; i++)
        sink = price(i) + width(i) + box.rows(i) + original(i);
    for (int i = 0; i < factor + 43; i++)
        sink = weight(i) + height(i) + box.columns(i) + second_name(i);
    return 0;
}
