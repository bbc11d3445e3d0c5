// Loads plugin.so, runs it and unloads it, as many times as its second argument says.
#include <dlfcn.h>

#include "common.h"

int main(int count, char **words)
{
    CHECK(count == 3);
    for (int round = atoi(words[2]); round > 0; round--) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);

        CHECK(plugin != NULL);
        CHECK(((int (*)(const char *))dlsym(plugin, "run"))(words[1]) == 0);
        dlclose(plugin);
    }
}
