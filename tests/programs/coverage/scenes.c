// Runs the scene that its argument names. Tests find a line by the word in its comment.
#define _GNU_SOURCE
#include <cprof.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int total;
static volatile sig_atomic_t alarms;

static void step(void)
{
    total = 1; // step
}

static void *repeat(void *times)
{
    for (long done = 0; done < (long)times; done++)
        step();
    return NULL;
}

static void threads(int waves, long times)
{
    pthread_t all[4];

    for (int wave = 0; wave < waves; wave++) {
        for (int index = 0; index < 4; index++)
            pthread_create(&all[index], NULL, repeat, (void *)times);
        for (int index = 0; index < 4; index++)
            pthread_join(all[index], NULL);
    }
}

static pid_t spawn(void)
{
    return fork();
}

static void forks(void)
{
    repeat((void *)100); // before_fork
    pid_t child = spawn();

    repeat((void *)10); // after_fork
    if (child == 0)
        _exit(0); // child
    wait(NULL);   // parent
    child = fork();
    total = 4; // after_second_fork
    if (child == 0)
        _exit(0);
    wait(NULL);
}

static void crash(void)
{
    int *volatile nowhere = NULL;

    *nowhere = 1; // NOLINT fault
}

static void ends(const char *how, char *program)
{
    repeat((void *)5); // before_end
    if (strcmp(how, "crash") == 0)
        crash();
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "exec") == 0) {
        execl(program, program, "steps", NULL);
        abort(); // exec_failed
    }
    total = 2; // after_end
}

static void on_alarm(int number)
{
    alarms += number == SIGALRM; // handler
}

static int signals(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    repeat((void *)1000000);
    while (alarms < 20)
        continue;
    signal(SIGALRM, SIG_IGN);
    return write(STDOUT_FILENO, (const void *)&alarms, sizeof alarms) < 0;
}

static void use_plugin(const char *path, int times)
{
    void *library = dlopen(path, RTLD_NOW);

    ((void (*)(int))dlsym(library, "serve"))(times);
    dlclose(library);
}

static void unheard(void)
{
    total = 3; // unheard
}

static void pauses(void)
{
    repeat((void *)3);
    cprof_pause();
    repeat((void *)100);
    unheard();
    cprof_resume();
    repeat((void *)4);
}

int main(int count, char **words)
{
    const char *scene = words[count - 1];

    if (strcmp(scene, "steps") == 0) {
        repeat((void *)7);
    } else if (strcmp(scene, "thousands") == 0) {
        repeat((void *)5000);
    } else if (strcmp(scene, "threads") == 0) {
        threads(2, 100000);
    } else if (strcmp(scene, "waves") == 0) {
        threads(100, 3);
    } else if (strcmp(scene, "fork") == 0) {
        forks();
    } else if (strcmp(scene, "signals") == 0) {
        return signals();
    } else if (strcmp(scene, "pause") == 0) {
        pauses();
    } else if (strcmp(scene, "plugins") == 0) {
        use_plugin("./first.so", 3);
        use_plugin("./second.so", 50);
        use_plugin("./first.so", 4);
    } else {
        ends(scene, words[0]);
    }
    return 0;
}
