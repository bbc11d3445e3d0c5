// Calls a shared library, and then the plugin that its argument names.
#include <dlfcn.h>
#include <stdio.h>

int shapes_area(int count);

int main(int count, char **arguments)
{
    void *plugin = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;

    if (plugin == NULL) {
        fprintf(stderr, "no plugin: %s\n", dlerror());
        return 1;
    }
    int (*run)(int) = (int (*)(int))dlsym(plugin, "plugin_run");

    printf("%d %d\n", shapes_area(30), run(20));
    return dlclose(plugin);
}
