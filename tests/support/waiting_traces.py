"""Traces in which the waiting of a call must be worked out from that of its callee."""
from support.trace_writer import (EMIT, LEX, MAIN, MS, PARSE, SHORTENED, STAND_IN, TELLS_CPU, Trace,
                                  counters)


def recursive_trace():
    """A quarter of parse is waiting, and its recursive call takes 40 ms."""
    trace = Trace(probes=TELLS_CPU)
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, MS, 81 * MS))
    parse = thread.wait(thread.call(main, PARSE, counters(1, 40 * MS, 80 * MS)), 10 * MS)
    thread.wait(thread.call(parse, PARSE, counters(1, 40 * MS), context=parse), 10 * MS)
    return trace


def shortened_trace(wait_ns=20 * MS):
    """main and emit each call lex for 50 ms, on paths that were not kept."""
    trace = Trace(probes=TELLS_CPU)
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, MS, 103 * MS))
    emit = thread.call(main, EMIT, counters(1, 2 * MS, 52 * MS))
    lex = thread.wait(thread.call(0, LEX, counters(0, 100 * MS), flags=STAND_IN), wait_ns)
    for caller in main, emit:
        thread.call(caller, LEX, counters(1, 0, 50 * MS), context=lex, flags=SHORTENED)
    return trace
