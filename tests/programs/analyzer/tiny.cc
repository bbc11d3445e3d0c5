// Tiny functions, one of them with a name that is part of a long function's.
#include <unistd.h>

static volatile long sink;

template <typename Item>
struct Box {
    Item item;

    Item peek() const
    {
        return item;
    }
    Item operator[](int offset) const
    {
        return item + offset;
    }
};

static void step()
{
    sink = sink + 1;
}

static void load()
{
    sink = sink - 1;
}

static void load_settings()
{
    usleep(20000);
}

int main()
{
    Box<long> box{1};

    load_settings();
    for (int round = 0; round < 1000000; round++) {
        step();
        load();
        sink = box.peek() + box[round];
    }
}
