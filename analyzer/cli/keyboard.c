#include "analyzer/cli/keyboard.h"

#include "analyzer/base/memory.h"

#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

static const int endings[] = {SIGHUP, SIGINT, SIGTERM};

static struct termios usual;
static bool reads_keys;
static volatile sig_atomic_t must_quit;

static void on_ending(int number)
{
    (void)number;
    must_quit = true;
}

void keyboard_open(bool wanted)
{
    for (size_t index = 0; index < COUNT_OF(endings); index++) {
        if (signal(endings[index], on_ending) == SIG_IGN)
            signal(endings[index], SIG_IGN);
    }
    reads_keys =
        wanted && tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &usual) == 0;
    if (!reads_keys)
        return;

    struct termios keys = usual;

    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    // These two would leave the terminal as it is now.
    keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

void keyboard_close(void)
{
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

int keyboard_wait(int64_t nanoseconds)
{
    struct pollfd input = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    struct timespec time = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    sigset_t blocked, before;
    unsigned char key = KEY_NONE;

    sigemptyset(&blocked);
    for (size_t index = 0; index < COUNT_OF(endings); index++)
        sigaddset(&blocked, endings[index]);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    if (!must_quit && ppoll(&input, 1, &time, &before) > 0 && read(STDIN_FILENO, &key, 1) != 1)
        must_quit = true;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return must_quit ? KEY_QUIT : key;
}
