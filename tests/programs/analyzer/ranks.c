// Rank 2 has more to do, and the others wait for it: so all four take equally long.
#include <mpi.h>
#include <time.h>

static double cpu_seconds(void) __attribute__((no_instrument_function));

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        for (volatile int spin = 0; spin < 10000; spin++) {
        }
    }
}

static void exchange(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void step(void)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int part = 0; part < (rank == 2 ? 20 : 1); part++)
        compute(0.005);
    exchange();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    step();
    step();
    return MPI_Finalize();
}
