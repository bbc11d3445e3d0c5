// Repeats one thing that a probe wraps. The arguments are which, how often, and on how many
// threads.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

static void *volatile list;

static void allocate(long count)
{
    for (long i = 0; i < count; i++) {
        void *volatile block = std::malloc(16 + i % 8 * 16);

        std::free(block);
    }
}

static void copy(long count)
{
    const char *volatile text = "a few words";

    for (long i = 0; i < count; i++) {
        char *volatile block = strdup(text);

        std::free(block);
    }
}

// The blocks are still there at exit.
static void keep(long count)
{
    for (long i = 0; i < count; i++) {
        auto block = static_cast<void **>(std::calloc(1, 32));

        *block = list;
        list = block;
    }
}

static void lock(long count)
{
    static std::mutex mutex;

    for (long i = 0; i < count; i++) {
        mutex.lock();
        mutex.unlock();
    }
}

static void throw_and_catch(long count)
{
    for (long i = 0; i < count; i++) {
        try {
            throw 1;
        } catch (int) {
        }
    }
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)(long)> jobs = {{"allocate", allocate},
                                                        {"copy", copy},
                                                        {"keep", keep},
                                                        {"lock", lock},
                                                        {"throw", throw_and_catch}};
    std::vector<std::thread> threads;

    if (argc != 4 || jobs.count(argv[1]) == 0)
        return 2;
    for (int left = std::atoi(argv[3]); left > 0; left--)
        threads.emplace_back(jobs.at(argv[1]), std::atol(argv[2]));
    for (std::thread &thread : threads)
        thread.join();
}
