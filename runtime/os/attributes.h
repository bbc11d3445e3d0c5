// Short names for the compiler's attributes and hints.
#ifndef CPROF_OS_ATTRIBUTES_H
#define CPROF_OS_ATTRIBUTES_H

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

// Any other model may call malloc at a thread's first use.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define HOT_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
