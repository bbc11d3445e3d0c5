// Two threads each count and rank words with the standard containers.
// The argument is the number of rounds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

static std::string make_word(unsigned &state)
{
    std::string word;

    for (state = state * 1103515245 + 12345; word.size() < 2 + (state >> 30);)
        word += static_cast<char>('a' + (state >> (8 + 3 * word.size())) % 7);
    return word;
}

static std::size_t rank_words(unsigned seed)
{
    std::map<std::string, int> counts;

    for (int i = 0; i < 10000; i++)
        counts[make_word(seed)]++;
    std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());

    std::stable_sort(ranked.begin(), ranked.end(), [](const auto &left, const auto &right) {
        return left.second > right.second;
    });
    return ranked.size() + ranked.front().second;
}

int main(int argc, char **argv)
{
    int rounds = argc > 1 ? std::atoi(argv[1]) : 1;
    std::size_t totals[2] = {0, 0};
    auto work = [&](unsigned worker) {
        for (int round = 0; round < rounds; round++)
            totals[worker] += rank_words(worker);
    };
    std::thread first(work, 0), second(work, 1);

    first.join();
    second.join();
    std::printf("%zu\n", totals[0] + totals[1]);
}
