// Sends store.c's server the same 100,000 requests each time, in batches of 1,000.
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { REQUESTS = 100000, BATCH = 1000, USERS = 30011 };

// Waits for up to ten seconds for a server that is still starting.
static int connect_to_store(void)
{
    struct sockaddr_un address = {AF_UNIX, "store.sock"};
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);

    for (int tries = 0; tries < 1000; tries++) {
        if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
            return connection;
        usleep(10000);
    }
    return -1;
}

static void write_request(FILE *requests, int number)
{
    int user = number * 7 % USERS;

    if (number == REQUESTS - 1)
        fprintf(requests, "save\n");
    else if (number % 2 == 0)
        fprintf(requests, "set user:%d visit-%d\n", user, number);
    else
        fprintf(requests, "get user:%d\n", user);
}

int main(void)
{
    for (int sent = 0; sent < REQUESTS;) {
        FILE *requests = fdopen(connect_to_store(), "w");
        char answers[4096];

        if (requests == NULL) {
            fputs("load: no server answers on store.sock\n", stderr);
            return 1;
        }
        do
            write_request(requests, sent);
        while (++sent % BATCH != 0);
        fflush(requests);
        shutdown(fileno(requests), SHUT_WR);
        while (read(fileno(requests), answers, sizeof answers) > 0)
            continue;
        fclose(requests);
    }
    return 0;
}
