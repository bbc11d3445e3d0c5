// Allocates and locks. ALLOCATE may name another function than malloc; with OWN, it is defined
// here.
#include <pthread.h>
#include <sys/mman.h>

#include "scenarios.h"

#ifndef ALLOCATE
#define ALLOCATE malloc
#endif

void *block;

#if defined(OWN) && OWN == 1
APART void *ALLOCATE(size_t size)
{
    static _Alignas(16) char memory[4096];

    return size <= sizeof memory ? memory : NULL;
}
#elif defined(OWN)
APART void *ALLOCATE(size_t size)
{
    return USED(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
#elif defined(WITH_FLAGS)
void *ALLOCATE(size_t size, int flags);
#else
void *ALLOCATE(size_t size); // NOLINT(readability-redundant-declaration): only if it is malloc
#endif

void work(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
#ifdef WITH_FLAGS
    block = ALLOCATE(300, 0);
#else
    block = ALLOCATE(300);
#endif
    pthread_mutex_unlock(&mutex);
}

void rest(void)
{
}
