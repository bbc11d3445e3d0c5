// One process executes itself: as it is, with an emptied environment, and after leaving its
// directory. From there its child does so, with an emptied environment.
//
// expect calls main 5
// expect edge main work 500
// expect edge main replace 4
// expect stdout reached the end
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only with _GNU_SOURCE
static volatile int sink;

static void work(void)
{
    sink++;
}

static void replace(char stage)
{
    char *arguments[] = {"prog", (char[]){stage + 1, '\0'}, NULL}, *nothing[] = {NULL};

    if (stage == '2' && (mkdir("elsewhere", 0700), chdir("elsewhere")) != 0)
        return;
    if (stage == '3' && fork() != 0) {
        wait(NULL);
        return;
    }
    execve("/proc/self/exe", arguments, stage == '1' || stage == '3' ? nothing : environ);
}

int main(int count, char **arguments)
{
    char stage = count > 1 ? arguments[1][0] : '0';

    for (int i = 0; i < 100; i++)
        work();
    if (stage == '4')
        puts("reached the end");
    else
        replace(stage);
}
