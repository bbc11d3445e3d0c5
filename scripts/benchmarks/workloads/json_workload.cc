// Templates and exceptions: nlohmann-json builds, prints, parses and searches documents.
// The argument is the number of rounds. -DPLANT_REGRESSION passes a document by value.
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

using nlohmann::json;

#ifdef PLANT_REGRESSION
using Order = const json;
#else
using Order = const json &;
#endif

static json make_orders(int count)
{
    json orders = json::array();

    for (int i = 0; i < count; i++)
        orders.push_back({{"id", i},
                          {"customer", "customer " + std::to_string(i * 7919 % 1009)},
                          {"price", i * 0.37},
                          {"lines", {i, i + 1, i + 2}},
                          {"paid", i % 3 == 0}});
    return orders;
}

__attribute__((noinline)) static long weigh(Order order)
{
    return order.at("id").get<long>() + static_cast<long>(order.at("lines").size());
}

static long run_round()
{
    json orders = json::parse(make_orders(500).dump());
    long sum = 0;

    for (int pass = 0; pass < 4; pass++) {
        for (const json &order : orders)
            sum += weigh(order);
    }
    try {
        sum += static_cast<long>(json::parse("{\"cut\": [1, 2").size());
    } catch (const json::parse_error &error) {
        sum += error.id;
    }
    return sum;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the benchmark
{
    long total = 0;

    for (int rounds = argc > 1 ? std::atoi(argv[1]) : 1; rounds > 0; rounds--)
        total += run_round();
    std::printf("%ld\n", total);
}
