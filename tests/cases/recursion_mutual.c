// Three functions call one another 100,000 deep, in a few records.
//
// expect edge main first 1
// expect edge first second 33334
// expect edge second third 33334
// expect edge third first 33333
// expect edge third bottom 1
// expect bytes 8192

static volatile int sink;

static void first(int depth);

static void bottom(void)
{
    sink++;
}

static void third(int depth)
{
    if (depth < 100000)
        first(depth + 1);
    else
        bottom();
}

static void second(int depth)
{
    third(depth + 1);
}

static void first(int depth)
{
    second(depth + 1);
}

int main(void)
{
    first(0);
}
