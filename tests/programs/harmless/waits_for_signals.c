// Threads block every signal, work, and then look for signals in the usual ways. Prints how many
// found one, and how many signals have a handler. With an argument, a thread is cancelled first.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 48, WAYS = 4 };

static pthread_barrier_t barrier;
static int disturbed;
static jmp_buf back;

__attribute__((noinline)) static void spin(long milliseconds)
{
    struct timespec now = {0};

    while (now.tv_sec * 1000 + now.tv_nsec / 1000000 < milliseconds) {
        for (volatile int i = 0; i < 50000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

static int finds_signal(long way, const sigset_t *all)
{
    struct signalfd_siginfo seen;
    sigset_t set;

    sigemptyset(&set);
    switch (way) {
    case 0:
        return sigtimedwait(all, NULL, &(struct timespec){0}) > 0;
    case 1:
        return ppoll(NULL, 0, &(struct timespec){0, 1000000}, &set) < 0;
    case 2:
        return sigpending(&set) != 0 || !sigisemptyset(&set);
    default:
        return read(signalfd(-1, all, SFD_NONBLOCK), &seen, sizeof seen) > 0;
    }
}

static void *worker(void *number)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_barrier_wait(&barrier);
    spin(20);
    __atomic_fetch_add(&disturbed, finds_signal((long)number % WAYS, &all), __ATOMIC_RELAXED);
    return NULL;
}

static void jump_back(int unused)
{
    (void)unused;
    longjmp(back, 1);
}

// Leaves a handler without restoring the mask.
static void *sleeper(void *unused)
{
    struct sigaction action = {.sa_handler = jump_back, .sa_flags = SA_ONSTACK | SA_NODEFER};

    if (setjmp(back) == 0 && sigaction(SIGUSR1, &action, NULL) == 0)
        raise(SIGUSR1);
    for (;;)
        pause();
    return unused;
}

static int cancel_one(void)
{
    pthread_t thread;
    void *result = NULL;

    pthread_create(&thread, NULL, sleeper, NULL);
    usleep(20000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result == PTHREAD_CANCELED;
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    struct sigaction action;
    int handlers = 0;

    (void)arguments;
    if (count > 1) {
        int cancelled = cancel_one();

        spin(300);
        printf("cancelled %d\n", cancelled + cancel_one());
        return 0;
    }
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int number = 1; number <= SIGRTMAX; number++)
        handlers += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
                    action.sa_handler != SIG_IGN;
    printf("disturbed %d, handlers %d\n", disturbed, handlers);
    return 0;
}
