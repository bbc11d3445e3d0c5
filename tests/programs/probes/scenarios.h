// A program with several scenarios, of which its first argument names one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function))

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

// Keeps the compiler from removing an allocation, or from assuming that it succeeds.
#define USED(value)                                                                                \
    ({                                                                                             \
        __typeof__(value) used = (value);                                                          \
        __asm__ volatile("" : "+r"(used) : : "memory");                                            \
        used;                                                                                      \
    })

#define SCENARIO(function)                                                                         \
    if (strcmp(argv[1], #function) == 0)                                                           \
    return function(), 0
