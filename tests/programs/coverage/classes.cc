// Templates, virtual calls, lambdas and exceptions. "runs N" states a line's count.
#include <cstdio>

#define APART __attribute__((noinline))

static volatile int total, six = 6;

namespace zoo
{

struct Animal {
    virtual ~Animal() = default;
    virtual void feed() = 0;
};

struct Cat : Animal {
    APART void feed() override // runs 6
    {
        total = total + 1; // runs 6
    }
};

struct Dodo : Animal {
    APART void feed() override // runs 0
    {
        total = total - 1; // runs 0
    }
};

struct Gate {
    APART Gate() // runs 6
    {
        total = total + 2; // runs 6
    }

    APART ~Gate() // runs 6
    {
        total = total - 3; // runs 6
    }
};

template <typename Amount, typename Unit>
APART void weigh(Amount amount, Unit unit) // runs 12
{
    if (amount > 100)                                // runs 12
        std::puts("heavy");                          // runs 0
    total = total + static_cast<int>(amount) + unit; // runs 12
}

template void weigh(long, char);

APART void inspect(int day) // runs 6
{
    if (day % 3 == 0)  // runs 6
        throw day;     // runs 2
    total = total * 2; // runs 4
}

APART void visit(int day) // runs 6
{
    Gate gate;

    inspect(day);      // runs 6
    total = total + 5; // runs 4
}

} // namespace zoo

int main()
{
    zoo::Cat cat;
    zoo::Dodo dodo;
    zoo::Animal *volatile animal = six == 6 ? static_cast<zoo::Animal *>(&cat) : &dodo;
    auto count = [](int day) APART {
        total = total + day; // runs 6
    };

    for (int day = 0; day < six; day++) {
        animal->feed();           // runs 6
        zoo::weigh(day, 1);       // runs 6
        zoo::weigh(day * 0.5, 1); // runs 6
        count(day);               // runs 6
        try {
            zoo::visit(day);   // runs 6
            total = total ^ 1; // runs 4
        } catch (int) {
            total = total + 7; // runs 2
        } catch (...) {
            std::puts("stray"); // runs 0
        }
    }
    std::printf("%d\n", total); // runs 1
}
