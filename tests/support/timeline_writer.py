"""Writes timelines as include/trace_timeline.h says, for tests that need exact figures."""
import struct
from dataclasses import dataclass, field

from support.trace_writer import (COUNTER, EMIT, FIRST, INLINED, LEX, MAIN, MARK, PARSE, REGION,
                                  Trace, counters, open_call, seal_of)

TIMELINE = 10
ENTERED, CONTINUED, RESTATED = 1, 2, 3
ENDED, SUSPENDED, HELD = 1, 2, 3
NAMED, CPU_NS, RESIDENT_BYTES, PAGE_FAULTS, BLOCKED, PREEMPTED = range(1, 7)
NOTED_WAITS = 64  # a probe
NAMED_RECORD, JUMPS_OUT = 128, 256
NESTS_TAIL_CALLS = 256
THREAD_PAUSED = 16
LOST_TIMELINE = 128


def leave(delta):
    return struct.pack("<H", delta << 1 | 1)


def child(place, delta):
    return struct.pack("<H", delta << 7 | place << 2 | 2)


def entry(record, delta):
    return struct.pack("<I", delta << 23 | record << 3 | 4)


def delay(ticks):
    assert ticks % 512 == 0
    return struct.pack("<H", ticks >> 9 << 4 | 8)


def long_event(kind, layout, *fields):
    body = struct.pack("<" + layout, *fields)
    return struct.pack("<H", len(body) // 2 << 8 | kind << 4) + body


def time(ticks, clock=None):
    return long_event(1, "Qq", ticks, ticks if clock is None else clock)


def costs(on_entry, on_exit):
    return long_event(2, "ii", on_entry, on_exit)


def opened(level, record, start, opening=ENTERED):
    return long_event(3, "HIIq", opening, level, record, start)


def closed(level, closing=ENDED):
    return long_event(4, "HI", closing, level)


def note(kind, ticks, value=0, name=0):
    return long_event(5, "HIQq", kind, name, ticks, value)


def whole_call(level, record, start, duration):
    return time(start) + opened(level, record, start) + time(start + duration) + closed(level)


@dataclass
class Timeline(Trace):
    min_ns: int = 0
    depth: int = 0
    ring_mb: int = 0
    chunks: list = field(default_factory=list)

    def chunk(self, *events, thread=1, number=None):
        if number is None:
            number = 1 + max((each for owner, each, _ in self.chunks if owner == thread), default=0)
        self.chunks.append((thread, number, b"".join(events)))

    def segments(self):
        yield from super().segments()
        for thread, number, events in self.chunks:
            yield TIMELINE, 0, struct.pack("<II", thread, number) + events

    def header(self, length):
        header = bytearray(super().header(length))
        header[156] |= 1
        struct.pack_into("<QII", header, 168, self.min_ns, self.depth, self.ring_mb)
        if any(header[248:]):
            header[248:] = seal_of(header[:248])
        return header


def compiler_timeline(**fields):
    """main calls parse, which calls lex twice, and then emit, which calls it once.

    Hooks cost 10 ticks on entry and 5 on exit. Each kind of short event is used.
    """
    trace = Timeline(**fields)
    thread = trace.thread(start=1000, last=6000)
    main = thread.call(0, MAIN, counters(1, 500, 4000))
    parse = thread.call(main, PARSE, counters(1, 400, 1724))
    thread.call(parse, LEX, counters(2, 1324, 1324, 100, 1224))
    emit = thread.call(main, EMIT, counters(1, 1476, 1776))
    lex = thread.call(emit, LEX, counters(1, 300))
    trace.chunk(time(1000, 0), costs(10, 5), child(0, 10),
                child(0, 110), child(0, 110), leave(105),
                child(0, 110), delay(1024), leave(205), leave(205),
                child(1, 310), entry(lex, 410), leave(305), leave(1081), leave(105))
    return trace


def requests(durations, recorded=None, overhead=(0, 0, 0), **fields):
    """a calls b once for each duration, a microsecond after the one before ended."""
    trace = Timeline(**fields)
    events, now = [time(1000), costs(0, 0), opened(1, 1, 1000)], 1000
    for duration in durations:
        events.append(whole_call(2, 2, now + 1000, duration))
        now += 1000 + duration
    trace.chunk(*events, closed(1))
    trace.last = now
    thread = trace.thread(start=1000, last=now, costs=overhead)
    main = thread.call(0, MAIN, counters(1, 1000 * len(durations), now - 1000))
    thread.call(main, PARSE, counters(recorded or len(durations), sum(durations)))
    return trace


def eventful_timeline():
    """One of everything: a ring's gap, notes, a region, a fiber, a signal and a crash."""
    trace = Timeline(flags=FIRST, ring_mb=1, last=9000, image=1)
    app = trace.module(b"/bin/app", b"\x12\x34")
    mark, counter = trace.given_name(MARK, b"ready"), trace.given_name(COUNTER, b"queue")
    thread = trace.thread(ended=False, current=2, start=1, last=7020, costs=(10, 5, 1))
    main = thread.call(0, 8, open_call(100), module=app, hook=2)
    parse = thread.call(main, 9, counters(3, 50, 90), module=app, hook=3, flags=INLINED)
    thread.call(parse, 10, counters(3, 5), module=app, hook=2, site=7)
    region = thread.call(main, trace.given_name(REGION, b"request"), counters(1, 9),
                         flags=NAMED_RECORD)
    trace.chunk(time(5000), costs(10, 5), opened(1, main, 1, RESTATED), child(0, 20), child(0, 20),
                leave(30), note(NAMED, 5080, name=mark), leave(40), entry(region, 20),
                note(NAMED, 5140, 7, counter), note(CPU_NS, 5150, 4000),
                note(RESIDENT_BYTES, 5150, 8192), note(PAGE_FAULTS, 5150, 3), number=7)
    trace.chunk(time(6000), costs(10, 5), opened(1, main, 1, RESTATED),
                opened(2, region, 5100, RESTATED), opened(4, parse, 6000), delay(512), leave(9),
                closed(1, SUSPENDED), time(7000), opened(1, main, 1, CONTINUED), child(0, 20))
    return trace


def seed_traces():
    limited = Timeline(flags=FIRST, min_ns=100, depth=5, last=5000, image=1)
    thread = limited.thread(ended=False, current=3, last=4000)
    main = thread.call(0, MAIN, open_call(2000))
    parse = thread.call(main, PARSE, counters(9, 1500, 1200))
    thread.call(parse, LEX, open_call(200))
    limited.chunk(time(10), costs(0, 0), opened(1, main, 10), whole_call(2, parse, 500, 900))
    return [compiler_timeline(image=1), eventful_timeline(), limited]
