// Threads load and unload two plugins at once, so that each keeps taking the other's addresses.
//
// library alpha.so alpha.c
// library beta.so beta.c
// expect edge use_plugin alpha_run 300
// expect edge use_plugin beta_run 300
// expect edge alpha_run alpha_step 3000
// expect edge beta_run beta_step 3000
// expect entries alpha_step 1
#include <pthread.h>

#include "parts/use_plugin.h"

static void *worker(void *first)
{
    for (long i = (long)first; i < (long)first + 200; i++)
        use_plugin(i % 2 ? "./alpha.so" : "./beta.so", i % 2 ? "alpha_run" : "beta_run");
    return NULL;
}

int main(void)
{
    pthread_t threads[3];

    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
