// Pauses that begin and end at other depths than each other, for the process and for one thread.
//
// expect calls seen 301
// expect calls unseen 0
// expect edge entered_while_paused seen 100
// expect edge climbs_while_paused seen 100
// expect edge main seen 100
// expect edge other_thread seen 1
// expect calls entered_while_paused 0
// expect calls pause_below 100
// expect stdout 603
#include <cprof.h>
#include <pthread.h>
#include <stdio.h>

#define CALL static __attribute__((noinline)) void

static volatile int done;

// clang-format off
CALL seen(void) { done++; }
CALL unseen(void) { done++; }
CALL pause_below(void) { cprof_pause(); unseen(); }
CALL entered_while_paused(void) { unseen(); cprof_resume(); seen(); }
CALL climbs_while_paused(void) { pause_below(); unseen(); cprof_resume(); seen(); }
// clang-format on

static void *other_thread(void *arg)
{
    seen();
    return arg;
}

int main(void)
{
    pthread_t thread;

    for (int i = 0; i < 100; i++) {
        cprof_pause();
        cprof_pause();
        entered_while_paused();
        climbs_while_paused();
        seen();
    }
    cprof_pause_thread();
    cprof_resume();
    unseen();
    pthread_create(&thread, NULL, other_thread, NULL);
    pthread_join(thread, NULL);
    cprof_pause();
    cprof_resume_thread();
    unseen();
    printf("%d\n", done);
}
