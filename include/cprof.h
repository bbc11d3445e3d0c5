// cprof's interface for programs, in C and C++. Most programs need none of it.
//
// With CPROF_DISABLE defined, it compiles to nothing and the program needs no library.
#ifndef CPROF_H
#define CPROF_H

#ifdef __cplusplus
extern "C" {
#endif

// The open calls of a fiber, for a library that switches stacks by its own means. A null fiber
// stands for the calling thread's own stack. swapcontext and setcontext need none of this.
typedef struct cprof_fiber cprof_fiber;

#ifndef CPROF_DISABLE

// Returns null if the program is not being profiled, or memory has run out.
cprof_fiber *cprof_fiber_create(void);

// Call just before the thread switches to this fiber's stack. A fiber may resume on any thread.
void cprof_fiber_switch(cprof_fiber *fiber);

// The fiber that this thread last switched to.
cprof_fiber *cprof_fiber_current(void);

// The fiber must not be running on another thread.
void cprof_fiber_destroy(cprof_fiber *fiber);

#else

#define CPROF_NOTHING static __inline__ __attribute__((always_inline, no_instrument_function))

CPROF_NOTHING cprof_fiber *cprof_fiber_create(void)
{
    return 0;
}

CPROF_NOTHING void cprof_fiber_switch(cprof_fiber *fiber)
{
    (void)fiber;
}

CPROF_NOTHING cprof_fiber *cprof_fiber_current(void)
{
    return 0;
}

CPROF_NOTHING void cprof_fiber_destroy(cprof_fiber *fiber)
{
    (void)fiber;
}

#undef CPROF_NOTHING

#endif

#ifdef __cplusplus
}
#endif

#endif
