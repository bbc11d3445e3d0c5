// The program that wrote timeline-1.bin, built with gcc -O2 and run with CPROF_TIMELINE=1.
#include <cprof.h>
#include <pthread.h>
#include <unistd.h>

#define SIX_TIMES(call) call, call, call, call, call, call

static volatile int sink;

static void leaf(void)
{
    sink++;
}

static void nap(void)
{
    usleep(2000);
}

// More call sites than the shortest event can tell apart.
static void wide(void)
{
    SIX_TIMES(SIX_TIMES(leaf()));
}

static void *worker(void *result)
{
    cprof_thread_name("worker");
    for (int round = 1; round <= 3; round++) {
        cprof_counter("round", round);
        wide();
        for (int step = 0; step < 5000; step++)
            sink++;
    }
    return result;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    cprof_region_begin("rest");
    cprof_pause();
    cprof_resume();
    nap();
    cprof_mark("awake");
    cprof_region_end("rest");
}
