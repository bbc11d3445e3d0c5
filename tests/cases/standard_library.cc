// Ordinary C++ with strings, containers, std::function and std::thread. The library's
// templates are instrumented too and differ by version, so only our own functions are counted.
//
// flags -std=c++17
// expect calls words::make 200
// expect calls words::shorter printed
// expect calls words::Tally::add 200
// expect calls words::bucket 200
// expect edge words::collect words::make 200
// expect edge words::Tally::add words::bucket 200
// expect edge main words::collect 1
// expect stdout buckets 3, shortest w0
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace words
{

int comparisons;

std::string make(int number)
{
    return "w" + std::to_string(number);
}

std::vector<std::string> collect()
{
    std::vector<std::string> all;

    for (int number = 199; number >= 0; number--)
        all.push_back(make(number));
    return all;
}

bool shorter(const std::string &a, const std::string &b)
{
    comparisons++;
    return a.size() != b.size() ? a.size() < b.size() : a < b;
}

std::size_t bucket(const std::string &word)
{
    return word.size();
}

struct Tally {
    std::map<std::size_t, int> counts;

    void add(const std::string &word)
    {
        counts[bucket(word)]++;
    }
};

} // namespace words

int main()
{
    std::vector<std::string> all = words::collect();
    words::Tally tally;
    std::function<void(const std::string &)> add = [&](const std::string &word) {
        tally.add(word);
    };

    std::sort(all.begin(), all.end(), words::shorter);
    std::thread([&] { std::for_each(all.begin(), all.end(), add); }).join();
    std::printf("buckets %zu, shortest %s\n", tally.counts.size(), all[0].c_str());
    std::printf("count words::shorter %d\n", words::comparisons);
}
