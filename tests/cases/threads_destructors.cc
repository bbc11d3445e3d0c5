// Key destructors run for every round that libc allows, beside those of thread_local objects.
// The main thread ends first.
//
// expect edge - drop_value 80
// expect edge drop_value tidy 80
// expect edge Local::~Local tidy 20
// expect edge - worker 20
// expect edge - last_thread 1
// expect edge - at_exit 1
#include <pthread.h>
#include <stdlib.h>

static pthread_key_t key;
static pthread_t main_thread;

static void tidy()
{
    __asm__ volatile("");
}

struct Local {
    int uses;
    ~Local()
    {
        tidy();
    }
};

static thread_local Local local;

static void drop_value(void *value)
{
    tidy();
    if ((long)value > 1)
        pthread_setspecific(key, (char *)value - 1);
}

static void *worker(void *leaves_early)
{
    local.uses++;
    pthread_setspecific(key, (void *)4);
    if (leaves_early != nullptr)
        pthread_exit(nullptr);
    return nullptr;
}

static void *last_thread(void *)
{
    pthread_join(main_thread, nullptr);
    return nullptr;
}

static void at_exit()
{
    tidy();
}

int main()
{
    pthread_t thread;

    pthread_key_create(&key, drop_value);
    for (int i = 0; i < 20; i++) {
        pthread_create(&thread, nullptr, worker, i % 2 ? &key : nullptr);
        pthread_join(thread, nullptr);
    }
    atexit(at_exit);
    main_thread = pthread_self();
    pthread_create(&thread, nullptr, last_thread, nullptr);
    pthread_exit(nullptr);
}
