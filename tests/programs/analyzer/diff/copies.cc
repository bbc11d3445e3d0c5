// -DCOPY makes a reference parameter a copy, and adds an overload.
struct Cell {
    Cell() = default;
    Cell(const Cell &)
    {
        for (volatile int step = 0; step < 100000; step = step + 1) {
        }
    }
};

struct Sheet {
    Cell cells[4];
};

#ifdef COPY
static void weigh(Sheet)
#else
static void weigh(const Sheet &)
#endif
{
}

static void print(int)
{
}

#ifdef COPY
static void print(double)
{
}
#endif

int main()
{
    Sheet sheet;

    for (int index = 0; index < 50; index++)
        weigh(sheet);
    print(1);
#ifdef COPY
    print(1.0);
#endif
}
