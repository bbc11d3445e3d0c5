// path_0() calls each of path_1() to path_7() from four places: 21,845 call paths, one call each.
#define PATH_LEVEL(name, next)                                                                     \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        next();                                                                                    \
        next();                                                                                    \
        next();                                                                                    \
        next();                                                                                    \
        __asm__ volatile("");                                                                      \
    }

__attribute__((noinline)) static void path_7(void)
{
    __asm__ volatile("");
}

PATH_LEVEL(path_6, path_7)
PATH_LEVEL(path_5, path_6)
PATH_LEVEL(path_4, path_5)
PATH_LEVEL(path_3, path_4)
PATH_LEVEL(path_2, path_3)
PATH_LEVEL(path_1, path_2)
PATH_LEVEL(path_0, path_1)
