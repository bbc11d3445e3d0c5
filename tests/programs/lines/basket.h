// The user's own header, whose function is inlined into another file's.
#include <list>

__attribute__((always_inline)) inline void add_to(std::list<long> &basket, long item)
{
    basket.push_back(item); // allocates
}
