// An exception crosses three frames on every other request. Calls made in and after
// the catch block belong to the function that caught it.
//
// expect calls db::read_page 3000
// expect calls log_failure 1500
// expect calls send_reply 3000
// expect edge main serve 3000
// expect edge serve db::query 3000
// expect edge db::scan db::read_page 3000
// expect edge serve log_failure 1500
// expect edge serve send_reply 3000
// expect stdout failures 1500, replies 3000
#include <cstdio>

struct BadPage {
    int page;
};

static int failures, replies;

namespace db
{

void read_page(int page)
{
    if (page % 2 != 0)
        throw BadPage{page};
}

void scan(int page)
{
    read_page(page);
}

void query(int page)
{
    scan(page);
}

} // namespace db

__attribute__((noinline)) void log_failure(int page)
{
    char message[4096];

    if (std::snprintf(message, sizeof message, "bad page %d", page) > 0)
        failures++;
}

void send_reply()
{
    replies++;
}

void serve(int request)
{
    try {
        db::query(request);
    } catch (const BadPage &error) {
        log_failure(error.page);
    }
    send_reply();
}

int main()
{
    for (int request = 0; request < 3000; request++)
        serve(request);
    std::printf("failures %d, replies %d\n", failures, replies);
}
