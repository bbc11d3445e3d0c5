// Has each new thread watched from its start: see thread_watch.h.
#ifndef CPROF_HOOKS_THREADS_H
#define CPROF_HOOKS_THREADS_H

// For a module's constructor. Where the runtime came in behind libc, as with a plugin, no call is
// bound to its wrapper of pthread_create. This binds those of the modules that are loaded now.
void threads_rebind(void);

#endif
