// A C program that runs the C++ library named by its argument, whose symbols stay local.
#include <dlfcn.h>

int main(int count, char **arguments)
{
    int (*run)(void) = (int (*)(void))dlsym(dlopen(arguments[count - 1], RTLD_NOW), "run");

    return run();
}
