// Two threads build, print, parse and patch documents with nlohmann-json, which brings recursion,
// tail calls, exceptions and deep chains of inlined calls.
#include <nlohmann/json.hpp>
#include <pthread.h>
#include <thread>

using nlohmann::json;

static json make_shelves(int count)
{
    json shelves = json::array();

    for (int i = 0; i < count; i++)
        shelves.push_back({{"title", "the shelf numbered " + std::to_string(i)},
                           {"sizes", {i, i * 0.5, {{"nested", i % 2 == 0}}}}});
    return shelves;
}

static std::size_t survey(int count, int rounds)
{
    std::size_t sum = 0;

    while (rounds-- > 0) {
        json shelves = json::parse(make_shelves(count).dump(1)), copy = shelves;

        sum += copy == shelves;
        try {
            sum += shelves.at(count).size();
        } catch (const json::out_of_range &) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    }
    return sum;
}

int main() // NOLINT(bugprone-exception-escape): it fails the test
{
    std::thread helper([] {
        pthread_setname_np(pthread_self(), "helper");
        survey(30, 100);
    });
    std::size_t equal = survey(300, 20);

    helper.join();
    return equal != 20;
}
