"""Threads whose figures are kept together, in a group or in a pool, are judged together."""
import re

import pytest

from support.rank_traces import rank_fields
from support.trace_writer import LEX, MAIN, MS, TELLS_CPU, Trace, as_group, counters

RANKS = 20  # enough to be pooled


def worker_trace(main_cpu=900 * MS, cpu=50_000, calls=1, preempted=0, **fields):
    """Its second thread waits 500 ms."""
    trace = Trace(probes=TELLS_CPU, **fields)
    trace.thread(name=b"app", cpu_ns=main_cpu).call(0, MAIN, counters(1, main_cpu))
    worker = trace.thread(cpu_ns=cpu, last=cpu + 500 * MS, preempted=preempted)
    worker.wait(worker.call(0, LEX, counters(calls, cpu + 500 * MS)), 500 * MS)
    return trace


def make_group(trace, size):
    """Of the second thread. as_group's members must be the trace's first threads."""
    members = as_group(trace.threads.pop(), size)
    trace.threads[:0] = members
    return members


def idle_threads(work):
    text = work.analyze(".", COLUMNS=200).stdout
    assert "Warning" not in text
    found = re.search(r"(\d+) idle thread", text)
    return int(found[1]) if found else 0


each_case = pytest.mark.parametrize("figures, is_idle", [
    (dict(), True),
    (dict(preempted=500 * MS), False),
    (dict(main_cpu=100_000), True)], ids=["blocked", "preempted", "one-wait-each"])


@each_case
def test_a_group(work, figures, is_idle):
    trace = worker_trace(calls=10, **figures)
    make_group(trace, 10)
    trace.write(work)
    assert idle_threads(work) == 10 * is_idle


@each_case
def test_a_pool(work, figures, is_idle):
    for rank in range(RANKS):
        worker_trace(**figures, **rank_fields(rank, RANKS)).write(work, f"trace.{rank}.bin")
    assert idle_threads(work) == RANKS * is_idle


def write_groups(work, swaps_names):
    """Pools go by name, and a group's two threads have different ones."""
    for rank in range(RANKS):
        trace = worker_trace(calls=2, **rank_fields(rank, RANKS))
        first, second = make_group(trace, 2)
        if swaps_names and rank > 0:
            first.name, second.name = second.name, first.name
        trace.write(work, f"trace.{rank}.bin")


def test_the_members_of_pooled_groups_are_counted(work):
    write_groups(work, swaps_names=False)
    assert idle_threads(work) == 2 * RANKS


def test_the_page_names_a_pool_that_starts_with_a_member_of_a_group(work):
    write_groups(work, swaps_names=True)
    labels = re.findall(r'"label": "(worker[^"]*)"', work.analyze(".", "--format=html").stdout)
    assert sorted(labels) == ["worker 0 (all ranks)", "worker 1 (all ranks)"]
