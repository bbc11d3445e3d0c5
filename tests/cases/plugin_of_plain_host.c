// The host knows nothing of cprof, which arrives with a plugin on a thread that outlives it.
// libc's dlclose, longjmp and swapcontext are the ones that run.
//
// uninstrumented
// library alpha.so alpha.c
// library beta.so beta.c
// library acrobat.so acrobat.c
// expect edge - alpha_run 6
// expect edge - beta_run 6
// expect edge alpha_run alpha_step 60
// expect edge beta_run beta_step 60
// expect edge acrobat_run fall 10
// expect edge acrobat_run land 10
// expect edge partner land 10
#include <pthread.h>

#include "parts/use_plugin.h"

static void *use_both(void *result)
{
    for (int i = 0; i < 3; i++) {
        use_plugin("./alpha.so", "alpha_run");
        use_plugin("./beta.so", "beta_run");
    }
    return result;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, use_both, NULL);
    pthread_join(thread, NULL);
    use_both(NULL);
    return use_plugin("./acrobat.so", "acrobat_run") != 20;
}
