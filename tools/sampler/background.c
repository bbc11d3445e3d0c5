#include "tools/sampler/background.h"

#include <signal.h>

void background_start(struct background *background, void *(*work)(void *), void *argument)
{
    sigset_t all, before;

    sigfillset(&all);
    sigdelset(&all, SIGBUS); // see replace_page
    pthread_sigmask(SIG_BLOCK, &all, &before);
    background->is_running = pthread_create(&background->thread, NULL, work, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!background->is_running)
        work(argument);
}

bool background_is_done(struct background *background, bool waits)
{
    if (background->is_running &&
        (waits ? pthread_join : pthread_tryjoin_np)(background->thread, NULL) == 0)
        background->is_running = false;
    return !background->is_running;
}
