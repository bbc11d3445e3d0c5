// Extra work for the functions of a program, with no extra call. The environment variable
// PLANT_name gives the function `name` so many thousandths of a step for each of its calls.
#ifndef CPROF_PLANTED_WORK_H
#define CPROF_PLANTED_WORK_H

// Declared here, as this comes before the macros with which the program chooses libc's features.
char *getenv(const char *name);
long atol(const char *text);

// Steps are saved up, as a few at a time would run while the hooks read the clock.
#define PLANT_WORK(name)                                                                           \
    {                                                                                              \
        static long each = -1, due;                                                                \
        if (each < 0)                                                                              \
            each = getenv("PLANT_" #name) ? atol(getenv("PLANT_" #name)) : 0;                      \
        if ((due += each) > 1000000) {                                                             \
            for (unsigned long value = 1; due > 0; due -= 1000) {                                  \
                value = value * 3 + due;                                                           \
                __asm__ volatile("" : "+r"(value));                                                \
            }                                                                                      \
        }                                                                                          \
    }

#endif
