// Gives every part of the default report something to show: many functions with long names,
// threads that wait and idle, a contended lock, a leak, and as many children as its argument says.
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace inventory::bookkeeping
{

using ledger = std::map<std::string, std::vector<std::string>>;

template <int N>
__attribute__((noinline)) size_t reconcile_accounts(ledger &entries)
{
    for (int index = 0; index < 20; index++)
        entries[std::to_string(N * index)].push_back(std::string(40, 'x'));
    if constexpr (N > 0)
        return reconcile_accounts<N - 1>(entries) + entries.size();
    return entries.size();
}

} // namespace inventory::bookkeeping

static std::mutex lock;
static void *volatile lost;

__attribute__((noinline)) size_t handle(int request)
{
    inventory::bookkeeping::ledger entries;
    size_t size = inventory::bookkeeping::reconcile_accounts<100>(entries);
    std::lock_guard<std::mutex> held(lock);

    lost = malloc(100 + request);
    usleep(1000);
    return size;
}

int main(int count, char **arguments)
{
    std::vector<std::thread> threads;

    for (long left = count > 1 ? strtol(arguments[1], nullptr, 10) : 0; left > 0 && fork() != 0;)
        left--;
    threads.emplace_back([] { usleep(50000); });
    while (threads.size() < 4) {
        threads.emplace_back([] {
            for (int request = 0; request < 30; request++)
                handle(request);
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    while (wait(nullptr) > 0)
        continue;
}
