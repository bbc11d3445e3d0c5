// A program, or with -DPLUGIN a library, whose one inner function is called WORK. The program's
// arguments are libraries to call: "PATH", "memory:PATH" or "unlinked:PATH".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 1
#endif

#ifdef BALLAST
__attribute__((used)) static const char ballast[BALLAST] = {1};
#endif

static volatile long total;

__attribute__((noinline)) static void WORK(void)
{
    for (long round = 0; round < ROUNDS; round++)
        total++;
}

#ifdef PLUGIN
void plugin(void)
{
    for (int round = 0; round < 5; round++)
        WORK();
}
#else
static void *load(const char *argument)
{
    const char *colon = strchr(argument, ':');
    char path[64] = "./unpacked";

    if (!colon)
        return dlopen(argument, RTLD_NOW);

    int copy = *argument == 'm' ? memfd_create("unpacked", 0) : creat(path, 0700);

    sendfile(copy, open(colon + 1, O_RDONLY), NULL, 1 << 30);
    if (*argument == 'm')
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);

    void *library = dlopen(path, RTLD_NOW);

    unlink("unpacked");
    return library;
}

int main(int count, char **arguments)
{
    for (int round = 0; round < 3; round++)
        WORK();
    for (int index = 1; index < count; index++)
        ((void (*)(void))dlsym(load(arguments[index]), "plugin"))();
    printf("%d\n", getpid());
    return 0;
}
#endif
