// Two mistakes whose cost shows in the library's code: a needless copy, and a needless allocation.
#include <map>
#include <string>
#include <vector>

using Prices = std::map<int, long>;

class Shop
{
  public:
    explicit Shop(int items)
    {
        for (int item = 0; item < items; item++)
            prices[item] = item;
    }

    __attribute__((noinline)) long price_of(int item) const
    {
        Prices known = prices; // the planted copy

        return known.at(item);
    }

    __attribute__((noinline)) long bill(int item) const
    {
        return price_of(item) + wrapping(item);
    }

  private:
    __attribute__((always_inline)) static long wrapping(int item)
    {
        std::vector<std::string> sheets;

        while (sheets.size() < 600)
            sheets.emplace_back(); // the planted allocation
        return static_cast<long>(sheets[item].size());
    }

    Prices prices;
};

int main()
{
    Shop shop(500);
    long total = 0;

    for (int round = 0; round < 2000; round++)
        total += shop.bill(round % 500);
    return total != 499000;
}
