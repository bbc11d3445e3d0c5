// Work that takes longer than a ring lasts, in a thread that gets no signal. All zeros is none.
#ifndef CPROF_SAMPLER_BACKGROUND_H
#define CPROF_SAMPLER_BACKGROUND_H

#include <pthread.h>
#include <stdbool.h>

struct background {
    pthread_t thread;
    bool is_running;
};

// If no thread can be made, the work is done at once.
void background_start(struct background *background, void *(*work)(void *), void *argument);

// What the work has written may be read once this is true.
bool background_is_done(struct background *background, bool waits);

#endif
