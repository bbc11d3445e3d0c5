// Functions whose ends are easy to miss. Each is between "from NAME" and "to NAME", where NAME
// is a pattern for it.
// clang-format off
volatile int sink;

struct Pair {
    int left, right;

    Pair() // from Pair::Pair
        : left{1},
          right{2}
    {
        sink = left;
    } // to Pair::Pair
};

template <typename Number> // from quoting
static Number
quoting(Number by = {})
{
    const char *texts[] = {"}", "\"}", R"x(
}
)" })x"};
    /*
}
    */
    return texts[0][0] + '}' + '\'' + 1'000 + by; // }
} // to quoting

static void branching(int count) // from branching
{
#define CLOSE \
    }
#ifdef NEVER
    for (;;) {
#else
    while (count--) {
#endif
        sink = count;
    }
} // to branching

static void trying() // from trying
try {
    throw 1;
}
catch (int) {
    sink = 1;
} // to trying

#define DEFINE(name) static void name() { sink = 2; }

DEFINE(defined_by_macro) // from defined_by_macro to defined_by_macro

int main() // from ^main$
{
    Pair pair;
    auto lambda = [] { // from lambda|\$_0
        sink = 3;
    }; // to lambda|\$_0
    lambda();
    quoting<int>();
    branching(1);
    trying();
    defined_by_macro();
} // to ^main$
