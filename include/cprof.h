// cprof's interface for programs, in C and C++. Most programs need none of it.
//
// Any thread or signal handler may call these, and they leave errno as it was. Names are copied.
// With CPROF_DISABLE defined, it compiles to nothing and the program needs no library.
#ifndef CPROF_H
#define CPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CPROF_INLINE_ static __inline__ __attribute__((always_inline, no_instrument_function))
#define CPROF_JOIN_(left, right) left##right
#define CPROF_UNIQUE_(number) CPROF_JOIN_(cprof_region_, number)

// The open calls of a fiber, for a library that switches stacks by its own means. A null fiber
// stands for the calling thread's own stack. swapcontext and setcontext need none of this.
typedef struct cprof_fiber cprof_fiber;

#ifndef CPROF_DISABLE

// Stop and restart the recording of the whole process. They do not nest.
void cprof_pause(void);
void cprof_resume(void);

// The same for the calling thread. It is recorded while neither it nor the process is paused.
void cprof_pause_thread(void);
void cprof_resume_thread(void);

// A region appears in the profile as a call with this name. Ending one takes the innermost of that
// name, or of any name for a null one. It may end in another function than it began in.
void cprof_region_begin(const char *name);
void cprof_region_end(const char *name);

// A region that lasts to the end of the block, however that is left.
#define CPROF_REGION(name)                                                                         \
    __attribute__((cleanup(cprof_end_block_), unused)) char CPROF_UNIQUE_(__COUNTER__) =           \
        (cprof_region_begin(name), 0)

// Counts that something has happened, and puts the moment on the timeline.
void cprof_mark(const char *name);

// Gives a counter its present value. The profile keeps the last, least and greatest; the timeline
// keeps them all.
void cprof_counter(const char *name, int64_t value);

// Names the calling thread in the profile. A null name goes back to the system's.
void cprof_thread_name(const char *name);

// Saves the profile so far beside the trace, under a number and this name, which may be null.
// Returns 0, or -1 if it could not be saved.
int cprof_snapshot(const char *name);

// Name a range of generated code, or of bytecode, then follow it about. A range is known by its
// start. Where two overlap, the newer counts.
void cprof_code_add(const void *start, size_t size, const char *name);
void cprof_code_move(const void *from, const void *to);
void cprof_code_remove(const void *start);

// Bracket a call of the generated code that holds this address. Leaving it also leaves the
// generated code that was entered since, as an exception would.
void cprof_code_enter(const void *address);
void cprof_code_leave(const void *address);

// For `cprof run --heap`: a pool, an arena or a collector has handed out this block, or has taken
// it back. Its bytes then count once, whether the pool's own memory is from malloc or from
// elsewhere.
void cprof_pool_alloc(void *block, size_t size);
void cprof_pool_free(void *block);

// Takes back every block that starts in the range. free, realloc and munmap do so by themselves.
void cprof_pool_free_range(void *start, size_t size);

// A collector has moved a block. It still belongs to the call path that allocated it.
void cprof_pool_move(void *from, void *to);

// Returns a new fiber, or null if the program is not being profiled or memory has run out.
cprof_fiber *cprof_fiber_create(void);

// Call just before the thread switches to this fiber's stack. A fiber may resume on any thread.
void cprof_fiber_switch(cprof_fiber *fiber);

// The fiber that this thread last switched to.
cprof_fiber *cprof_fiber_current(void);

// The fiber must not be running on another thread.
void cprof_fiber_destroy(cprof_fiber *fiber);

#else

// clang-format off
CPROF_INLINE_ void cprof_pause(void) {}
CPROF_INLINE_ void cprof_resume(void) {}
CPROF_INLINE_ void cprof_pause_thread(void) {}
CPROF_INLINE_ void cprof_resume_thread(void) {}
CPROF_INLINE_ void cprof_region_begin(const char *name) { (void)name; }
CPROF_INLINE_ void cprof_region_end(const char *name) { (void)name; }
CPROF_INLINE_ void cprof_mark(const char *name) { (void)name; }
CPROF_INLINE_ void cprof_counter(const char *name, int64_t value) { (void)name, (void)value; }
CPROF_INLINE_ void cprof_thread_name(const char *name) { (void)name; }
CPROF_INLINE_ int cprof_snapshot(const char *name) { return (void)name, 0; }
CPROF_INLINE_ void cprof_code_add(const void *start, size_t size, const char *name)
{ (void)start, (void)size, (void)name; }
CPROF_INLINE_ void cprof_code_move(const void *from, const void *to) { (void)from, (void)to; }
CPROF_INLINE_ void cprof_code_remove(const void *start) { (void)start; }
CPROF_INLINE_ void cprof_code_enter(const void *address) { (void)address; }
CPROF_INLINE_ void cprof_code_leave(const void *address) { (void)address; }
CPROF_INLINE_ void cprof_pool_alloc(void *block, size_t size) { (void)block, (void)size; }
CPROF_INLINE_ void cprof_pool_free(void *block) { (void)block; }
CPROF_INLINE_ void cprof_pool_free_range(void *start, size_t size)
{ (void)start, (void)size; }
CPROF_INLINE_ void cprof_pool_move(void *from, void *to) { (void)from, (void)to; }
CPROF_INLINE_ cprof_fiber *cprof_fiber_create(void) { return NULL; }
CPROF_INLINE_ void cprof_fiber_switch(cprof_fiber *fiber) { (void)fiber; }
CPROF_INLINE_ cprof_fiber *cprof_fiber_current(void) { return NULL; }
CPROF_INLINE_ void cprof_fiber_destroy(cprof_fiber *fiber) { (void)fiber; }
// clang-format on

#define CPROF_REGION(name) ((void)(name))

#endif

#ifndef CPROF_DISABLE

// As a function's last statement, these would become jumps, and come after its own end.
CPROF_INLINE_ void cprof_region_end_(const char *name)
{
    cprof_region_end(name);
    __asm__ __volatile__("");
}

CPROF_INLINE_ void cprof_code_leave_(const void *address)
{
    cprof_code_leave(address);
    __asm__ __volatile__("");
}

#define cprof_region_end(name) cprof_region_end_(name)
#define cprof_code_leave(address) cprof_code_leave_(address)

CPROF_INLINE_ void cprof_end_block_(const char *unused)
{
    (void)unused;
    cprof_region_end(NULL);
}

#endif

#undef CPROF_INLINE_

#ifdef __cplusplus
}
#endif

#endif
