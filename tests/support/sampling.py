"""Chooses the sampler: perf events, or the CPU timer that stands in for them."""
from support.needs import need_perf_events
from support.variants import injecting

WITHOUT_PERF = injecting("perf_event_open", "error=EACCES")


def launcher_for(sampler):
    """Goes before the program. `sampler` is as in the JSON: "perf", "timer", or None for none."""
    if sampler == "perf":
        need_perf_events()
    return WITHOUT_PERF if sampler == "timer" else []
