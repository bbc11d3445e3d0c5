// Allocates in code that is inlined from another file, and in the standard library.
#include "helpers.h"

#include <vector>

void *volatile kept;

__attribute__((noipa)) void callee(void)
{
    kept = malloc(100);
}

__attribute__((noipa)) void host(int count)
{
    middle(count);     // host inlines first
    kept = malloc(7);  // host allocates
    middle(2 * count); // host inlines again
    kept = nullptr;
}

int main(int count, char **)
{
    std::vector<long> numbers;
    host(count);
    while (numbers.size() < 100U * count)
        numbers.push_back(count); // main grows the vector
    kept = numbers.data();
}
