#include "runtime/hot/probe.h"

static struct probe *probes;
static bool are_dismissed;

#define EACH_PROBE_WITH(step)                                                                      \
    for (struct probe *probe = __atomic_load_n(&probes, __ATOMIC_ACQUIRE); probe != NULL;          \
         probe = probe->next)                                                                      \
        if (probe->step != NULL && !are_dismissed)

void probe_add(struct probe *probe)
{
    probe->next = __atomic_load_n(&probes, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&probes, &probe->next, probe, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

void probes_dismiss(void)
{
    are_dismissed = true;
}

void probes_start(bool forked)
{
    EACH_PROBE_WITH(start)
    probe->start(forked);
}

void probes_refresh(void)
{
    EACH_PROBE_WITH(refresh)
    probe->refresh();
}

void probes_review(void)
{
    EACH_PROBE_WITH(review)
    probe->review();
}

void probes_finish(void)
{
    EACH_PROBE_WITH(finish)
    probe->finish();
}
