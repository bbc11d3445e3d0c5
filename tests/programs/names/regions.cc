// OpenMP regions in several kinds of function. Tests find lines by the words in their comments.
#include <cstdlib>

static volatile long sink;
static long rounds;

#define WORK(step)                                                                                 \
    for (long round = 0; round < rounds; round++)                                                  \
    sink = sink + step

namespace grid
{
__attribute__((noinline)) void relax(int step)
{
    auto twice = [](int number) { return 2 * number; };

#pragma omp parallel num_threads(2) // first
    WORK(step);
#pragma omp parallel for num_threads(2) // second
    for (int row = 0; row < 2; row++)
        WORK(twice(step));
}

template <class Number>
__attribute__((noinline)) void scale(Number step)
{
#pragma omp parallel num_threads(2) // template
    WORK(step);
}
} // namespace grid

static inline void spawn()
{
#pragma omp parallel num_threads(2) // outer
#pragma omp single
    {
#pragma omp task // task
        WORK(3);
    }
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? std::atol(argv[1]) : 1;
    grid::relax(1);
    grid::scale<int>(2);
    grid::scale<short>(2);
    spawn();
}
