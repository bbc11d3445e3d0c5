"""For the tests of `--event`: a program with known counts, and traces of hardware events."""
from pathlib import Path
from unittest import SkipTest

from support.builds import made_once
from support.needs import need_perf_events
from support.runs import IS_ROOT
from support.trace_writer import (BY_PERF, EMIT, LEX, MAIN, PARSE, SAMPLES, Trace, open_call)

EVENTS_SEGMENT, EVENT_ROW, TOTALS_ROW = 22, 7, 8
NUMBERS = {name: number for number, name in enumerate(
    ["page-faults", "minor-faults", "major-faults", "context-switches", "cpu-migrations", "cycles",
     "instructions", "cache-references", "cache-misses", "branches", "branch-misses"], 1)}
PERIOD = 1000  # of each hardware event in the traces below
# In a user namespace of its own, even root may not see the kernel.
UNPRIVILEGED = ["unshare", "--user", "--map-root-user"]

# What follows stands in for hardware. A script shows the program a hybrid processor's sysfs and a
# low limit on the rate, in a mount namespace of its own.
HYBRID = """
mount -t tmpfs none /sys/bus/event_source/devices
(cd /sys/bus/event_source/devices; mkdir cpu_core cpu_atom uncore_imc
 echo 4 >cpu_core/type; echo 0-3 >cpu_core/cpus; echo 10 >cpu_atom/type; echo 4-7 >cpu_atom/cpus
 echo 12 >uncore_imc/type; echo 0 >uncore_imc/cpumask)
echo 1000 >limit; mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate
exec "$@"
"""
ON_HYBRID = [*UNPRIVILEGED, "--mount", "sh", "-ec", HYBRID, "sh"]
# Turns each event into the task clock: type 1, size 112, config 1.
AS_TASK_CLOCK = "poke_enter=@arg1=01000000700000000100000000000000"


def known_program(factory, **how):
    """programs/events/known.c, built once."""
    need_perf_events()
    name = "known_events" + "".join(letter for letter in str(how) if letter.isalnum())
    return made_once(factory, name, lambda work: work.build("events/known.c", **how)) / "prog"


def need_hidden_kernel():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        raise SkipTest("kernel.perf_event_paranoid is not 2")


def need_visible_kernel():
    need_perf_events()
    if not IS_ROOT and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
        raise SkipTest("this user's perf events may not see the kernel")


def events_trace(counts, totals=None, **fields):
    """main calls parse 10 times, lex 1,000 times and emit once. `counts` has their values, by
    event; `totals` has the values of an event's row of totals."""
    first = next(iter(counts))
    trace = Trace(timing=SAMPLES, event=first.encode(), **fields)
    trace.other_segments.append((EVENTS_SEGMENT, 0, bytes(NUMBERS[name] for name in counts)))
    periods = {name: PERIOD if NUMBERS[name] >= NUMBERS["cycles"] else 1 for name in counts}
    thread = trace.thread(sampler=BY_PERF, samples=sum(counts[first]) // periods[first])
    main = thread.call(0, MAIN, open_call(0))
    for place, (function, calls) in enumerate([(PARSE, 10), (LEX, 1000), (EMIT, 1)]):
        record = thread.call(main, function, open_call(counts[first][place], calls))
        for name, values in counts.items():
            thread.row(record, EVENT_ROW, values[place], values[place] // periods[name],
                       subject=NUMBERS[name])
    for name, values in (totals or {}).items():
        thread.row(0, TOTALS_ROW, *values, subject=NUMBERS[name])
    return trace
