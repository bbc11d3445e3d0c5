#include "analyzer/base/progress.h"

static progress_listener *current_listener;

void progress_listen(progress_listener *listener)
{
    current_listener = listener;
}

void progress_report(const char *stage, size_t done, size_t total)
{
    if (current_listener)
        current_listener(stage, done, total);
}

void progress_end(void)
{
    progress_report(NULL, 0, 0);
}
