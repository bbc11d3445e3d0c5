#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

// Loads a plugin, runs it for ten steps and unloads it.
static int use_plugin(const char *path, const char *entry)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*run)(int) = plugin != NULL ? (int (*)(int))dlsym(plugin, entry) : NULL;

    if (run == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    int result = run(10);

    dlclose(plugin);
    return result;
}
