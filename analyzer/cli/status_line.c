#include "analyzer/cli/status_line.h"

#include "analyzer/base/progress.h"
#include "analyzer/cli/output.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

// Work that ends before the first wait shows nothing.
enum { FIRST_WAIT_MS = 500, WAIT_MS = 100 };

static int64_t next_ms;
static bool is_shown;

static int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void show(const char *stage, size_t done, size_t total)
{
    if (!stage) {
        if (is_shown)
            fputs(ERASE_LINE, stderr);
        is_shown = false;
        return;
    }
    if (now_ms() < next_ms)
        return;
    next_ms = now_ms() + WAIT_MS;
    is_shown = true;
    if (total > 1)
        fprintf(stderr, ERASE_LINE "%s: %zu%%", stage, done * 100 / total);
    else
        fprintf(stderr, ERASE_LINE "%s...", stage);
}

void status_line_enable(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    if (!is_capable_terminal(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
        return;
    next_ms = now_ms() + FIRST_WAIT_MS;
    progress_listen(show);
}
