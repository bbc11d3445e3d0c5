"""A trace with chosen figures for every metric of the probes, and for all that cprof.h names."""
from support.trace_writer import (CODE, CONDITION, COUNTER, HEAP, LEX, MAIN, MARK, MUTEX, NAMED,
                                  PARSE, READ_LOCK, REGION, THREAD_NAME, THROW, Trace, counters,
                                  named)

ALL_PROBES = 2 | 4 | 8 | 16
LEX_STACK = (named(MAIN), "request", named(PARSE), named(LEX))
SCRIPT_STACK = (named(MAIN), "request", "script.js:f")
# Each metric's value in lex, and in the generated code.
VALUES = {
    "alloc_count": (10, 3), "alloc_bytes": (4000, 600), "peak_bytes": (900, 200),
    "live_bytes": (500, 200), "lost_bytes": (100, 40), "lock_waits": (6, 2),
    "lock_wait_ns": (7000, 800), "condition_waits": (4, 1), "condition_wait_ns": (9000, 300),
    "throws": (5, 7),
}


def probed_trace(scale=1, idle_calls=40, **fields):
    """`scale` multiplies lex's values. The idle calls, which come last, have none."""
    trace = Trace(probes=ALL_PROBES, heap_peaks=3, **fields)
    thread = trace.thread(given_name=trace.given_name(THREAD_NAME, b"the acceptor of requests"))
    main = thread.call(0, MAIN, counters(1, 100, 1000))
    request = thread.call(main, trace.given_name(REGION, b"request"), counters(2, 50, 800),
                          flags=NAMED)
    lex = thread.call(thread.call(request, PARSE, counters(2, 150, 450)), LEX, counters(8, 300))
    script = thread.call(request, trace.given_name(CODE, b"script.js:f"), counters(4, 300),
                         flags=NAMED)
    for idle in range(idle_calls):
        thread.call(main, 0x100, counters(1, 2), site=1 + idle)
    for record, index, factor in ((lex, 0, scale), (script, 1, 1)):
        of = {name: values[index] * factor for name, values in VALUES.items()}
        # The generated code's row has not changed since the peak.
        thread.row(record, HEAP, of["alloc_count"], of["alloc_bytes"], of["live_bytes"],
                   0 if index else of["peak_bytes"], 3 - index, of["lost_bytes"])
        thread.row(record, READ_LOCK if index else MUTEX, of["lock_waits"], of["lock_wait_ns"], 500,
                   subject=0x9000 + trace.pid * 64 + index)
        thread.row(record, CONDITION, of["condition_waits"], of["condition_wait_ns"], 300,
                   subject=0x8000)
        thread.row(record, THROW, of["throws"])
    trace.gauge(MARK, b"ready", 3)
    trace.gauge(COUNTER, b"queue", 9, last=4, least=-1, greatest=12)
    return trace
