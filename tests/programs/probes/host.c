// A C program that runs operators.cc as a plugin, so that the C++ library's names are not global.
#include <dlfcn.h>

#include "scenarios.h"

int main(int argc, char **argv)
{
    CHECK(argc == 3 && dlerror() == NULL);
    void *plugin = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);

    CHECK(plugin != NULL);
    return ((int (*)(char **))dlsym(plugin, "run"))(argv);
}
