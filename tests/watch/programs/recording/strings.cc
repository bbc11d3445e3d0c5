// Passes string objects that are corrupt or absent, and throws through watched calls.
#include <stdexcept>
#include <string>
#include <string_view>

#include "common.h"

static const void *volatile last;
static volatile int sum;

KEPT void watched_reference(int number, const std::string &text)
{
    sum = number, last = &text;
}

KEPT void watched_view(int number, std::string_view text)
{
    sum = number + text.size(), last = text.data();
}

KEPT int watched_thrower(int depth)
{
    if (depth == 0)
        throw std::runtime_error("deep");
    sum = watched_thrower(depth - 1);
    return depth;
}

int main()
{
    const size_t wild[4] = {0x10, 5}, endless[4] = {(size_t) "abc", (size_t)-1};

    watched_reference(0, std::string("sound"));
    watched_reference(1, *(const std::string *)wild);
    watched_reference(2, *(const std::string *)endless);
    last = (void *)0x18;
    watched_reference(3, *(const std::string *)last);
    watched_view(4, std::string_view((const char *)0x20, 7));
    try {
        watched_thrower(2);
    } catch (const std::exception &) {
        watched_view(5, "caught");
    }
}
