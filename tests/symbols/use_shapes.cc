#include <vector>

#include "shapes.h"

namespace
{
__attribute__((noinline)) int total(int count) // line: total
{
    struct Local {
        __attribute__((noinline)) static int weigh(int value) // line: weigh
        {
            return value * sink;
        }
    };
    auto add = [&](int value) __attribute__((noinline)) // line: lambda
    {
        return value + count;
    };
    std::vector<int> areas;
    for (int i = 0; i < count; i++)
        areas.push_back(shapes::Square(i).area()); // NOLINT(performance-*): growing is wanted
    return add(Local::weigh(areas.at(1)));
}
} // namespace

int main(int count, char **)
{
    return total(count) + shapes::scaled(count);
}
