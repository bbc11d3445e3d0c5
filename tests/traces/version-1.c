// The program that wrote version-1.bin, built with gcc -O2. Each function has its own count.
#include <pthread.h>

static volatile int sink;

static void leaf(void)
{
    sink++;
}

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void *worker(void *result)
{
    for (int i = 0; i < 500; i++)
        leaf();
    return result;
}

int main(void)
{
    pthread_t thread;

    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    }
    sink = fibonacci(10);
}
