"""Writes a timeline and its records from nested calls, so that the two agree."""
from collections import Counter

from support.timeline_writer import (BLOCKED, NOTED_WAITS, PREEMPTED, RESTATED, Timeline, closed,
                                     costs, note, opened, time)
from support.trace_writer import TELLS_CPU, counters

START = 1000
MOST_RESTATED = 409


def call(function, own, *inner, blocked=0, preempted=0):
    """It runs for `own` ticks, waits, and then makes the inner calls."""
    return function, own, inner, blocked, preempted


def chain(functions, innermost):
    for function in reversed(functions):
        innermost = call(function, 1, innermost)
    return innermost


def scripted(root, per_chunk=10**9, lost=(), **fields):
    """A chunk has `per_chunk` entries and exits. Those whose numbers are in `lost` are left out."""
    trace = Timeline(**dict(probes=TELLS_CPU | NOTED_WAITS) | fields)
    records, calls, selves, totals = {}, Counter(), Counter(), Counter()
    stack, pending, now, written = [], [root], START, 0
    chunks = [[time(now), costs(0, 0)]]
    while pending:
        if (item := pending.pop()) is None:
            chunks[-1] += time(now), closed(len(stack))
            _, record, start = stack.pop()
            totals[record] += now - start
        else:
            function, own, inner, blocked, preempted = item
            record = records.setdefault((stack[-1][1] if stack else 0, function), len(records) + 1)
            stack.append((len(stack) + 1, record, now))
            chunks[-1] += time(now), opened(*stack[-1])
            now += own + blocked + preempted
            chunks[-1] += [note(kind, now, ticks)
                           for kind, ticks in ((BLOCKED, blocked), (PREEMPTED, preempted)) if ticks]
            calls[record] += 1
            selves[record] += own + blocked + preempted
            pending += None, *reversed(inner)
        if (written := written + 1) % per_chunk == 0:
            chunks.append([time(now), costs(0, 0),
                           *(opened(*each, RESTATED) for each in stack[-MOST_RESTATED:])])
    for number, events in enumerate(chunks, 1):
        if number not in lost:
            trace.chunk(*events, number=number)
    trace.last = now
    thread = trace.thread(start=START, last=now)
    for (parent, function), record in records.items():
        thread.call(parent, function, counters(calls[record], selves[record], totals[record]))
    return trace
