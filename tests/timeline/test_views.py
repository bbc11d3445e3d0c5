"""The replay, percentiles and slowest views, on timelines whose every figure is known."""
import math
import random

import pytest

from support.timelines import replayed, rows, view
from support.timeline_writer import (RESTATED, Timeline, child, compiler_timeline, costs,
                                     eventful_timeline, leave, opened, requests, time, whole_call)
from support.trace_writer import EXITED, FIRST, LEX, MAIN, counters

UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def test_replay(work):
    compiler_timeline().write(work)
    assert view(work, "replay").endswith("""\
Timeline  6 calls. Durations are elapsed time, waiting included.

Process app (pid 100), which exited

Thread worker (pid 100, tid 100)
      Seconds      Took  Call
  0.000001000            (thread starts)
  0.000001010            a {
  0.000001120              b {
  0.000001230    100 ns      c
  0.000001445   1.22 us      c
  0.000002879   1.72 us    } b
  0.000003189              d {
  0.000003599    300 ns      c
  0.000004985   1.78 us    } d
  0.000005090   4.00 us  } a
  0.000006000            (thread ends)
""")


@pytest.mark.parametrize("arguments, lines", [
    ("--depth 2", ["a {", "  b", "  d", "} a"]),
    ("--function 0x[ac]", ["a {", "  c", "  c", "  c", "} a"]),
    ("--focus 0xd", ["d {", "  c", "} d"]),
    ("--limit 4", ["a {", "  b {", "5 lines; --limit 0 shows all", "  } d", "} a"]),
    ("--limit 1", ["8 lines; --limit 0 shows all", "} a"])])
def test_replay_options(work, arguments, lines):
    compiler_timeline().write(work)
    assert replayed(view(work, "replay", *arguments.split()))[1:-1] == lines


def test_replay_of_a_crash_has_the_last_lines_and_the_open_calls(work):
    eventful_timeline().write(work)
    text = view(work, "replay", "--limit", "0").replace("app+0x", "")
    assert "which ended abruptly\n  0.000000000            module /bin/app\n" in text
    lines = ["(thread starts)", "(events are missing)", "8 { (began earlier)", "  9 {", "    a",
             "    * ready", "  } 9", "  request {", "    * queue = 7", "    9",
             "  } request (suspended)", "} 8 (suspended)", "8 { (began earlier)", "  9 {",
             "Still open at 0.000009000, innermost first:", "9", "8"]
    assert replayed(text) == lines
    assert "  0.000007020   1.98 us  9\n      earlier   8.99 us  8\n" in text
    assert replayed(view(work, "replay", "--limit", "3").replace("app+0x", ""))[1:] == [
        "10 lines; --limit 0 shows all", *lines[-6:]]


def test_a_deep_replay_fits_the_terminal(work):
    trace = Timeline(flags=FIRST)
    thread = trace.thread(ended=False, current=2)
    thread.call(thread.call(0, MAIN, counters(1, 1)), MAIN, counters(4999, 1), context=1)
    trace.chunk(time(1000), costs(0, 0), child(0, 1) * 5000, leave(1))
    trace.write(work)
    text = view(work, "replay", COLUMNS=80)
    assert max(map(len, text.splitlines())) <= 80
    assert "[5,000] a\n" in text
    assert text.endswith("4,969 outer calls; --limit 0 shows all\n")


def test_replay_keeps_to_the_threads_that_ran_last(work):
    trace = Timeline()
    for number in range(1, 21):
        trace.thread().call(0, MAIN, counters(1, 1))
        trace.chunk(costs(0, 0), whole_call(1, 1, 1000 + number // 2, 10), thread=number)
    trace.write(work)
    text = view(work, "replay")
    assert text.count("\nThread ") == 16 and "tid 102)" not in text and "tid 119)" in text
    assert "4 more threads stopped earlier" in text
    assert view(work, "replay", "--limit", "5").count("\nThread ") == 20


def test_percentiles_are_by_nearest_rank(work):
    durations = list(range(1, 201))
    random.Random(1).shuffle(durations)
    requests(durations).write(work)
    assert rows(view(work, "percentiles")) == [
        ["1", *["220 us"] * 5, "a"], ["200", "1 ns", "100 ns", "180 ns", "198 ns", "200 ns", "b"]]
    assert [row[-1] for row in rows(view(work, "percentiles", "--sort", "calls"))] == ["b", "a"]
    assert "1 more function;" in view(work, "percentiles", "--limit", "1")


def test_percentiles_keep_their_error_bound_over_a_wide_spread(work):
    """Showing three digits adds up to 0.5%."""
    chance = random.Random(2)
    durations = [round(chance.lognormvariate(12, 2)) for _ in range(5003)]
    requests(durations).write(work)
    (row,) = rows(view(work, "percentiles", "--function", "0xb"))
    for cell, share in zip(row[1:6], (0, 0.5, 0.9, 0.99, 1)):
        number, unit = cell.split()
        true = sorted(durations)[max(math.ceil(share * len(durations)) - 1, 0)]
        assert 0.995 <= float(number) * UNITS[unit] / true <= 1.005 * (1 + 1 / 128), cell


def test_calls_under_the_minimum_keep_their_rank(work):
    requests([1000 * each for each in range(10, 30)], recorded=100, min_ns=10_000).write(work)
    text = view(work, "percentiles", "--function", "0xb")
    assert rows(text) == [["100", "<10.0 us", "<10.0 us", "19.0 us", "28.0 us", "29.0 us", "b"]]
    assert "21 calls. Those under 10.0 us were not kept." in text


def test_other_missing_calls_are_counted_apart(work):
    requests([100, 200], recorded=50, min_ns=100, depth=2).write(work)
    text = view(work, "percentiles", "--function", "0xb")
    assert rows(text) == [["2", "48", "100 ns", "100 ns", "200 ns", "200 ns", "200 ns", "b"]]
    assert "Missing calls are not on the timeline" in text


def test_durations_within_the_doubt_are_marked(work):
    requests([5, 500], overhead=(20, 20, 0)).write(work)
    text = view(work, "percentiles", "--function", "0xb")
    assert rows(text)[0][1:4] == ["~5 ns", "~5 ns", "500 ns"]
    assert "\n~ Within the doubt" in text


def test_percentiles_follow_filters_and_add_up_processes(work):
    compiler_timeline().write(work)
    other = compiler_timeline(flags=EXITED, pid=200)
    other.write(work, other.member_name())
    assert rows(view(work, "percentiles", "--function", "0xc")) == [
        ["6", "100 ns", "300 ns", "1.22 us", "1.22 us", "1.22 us", "c"]]
    assert rows(view(work, "percentiles", "--focus", "0xd", "--process", "200")) == [
        ["1", *["1.78 us"] * 5, "d"], ["1", *["300 ns"] * 5, "c"]]


def test_the_slowest_call_of_each_function(work):
    compiler_timeline().write(work)
    assert rows(view(work, "slowest")) == [
        ["4.00 us", "4.00 us", "0.000001010", "a", "worker 100"],
        ["1.78 us", "1.78 us", "0.000003189", "d", "worker 100"], ["from a"],
        ["1.72 us", "1.72 us", "0.000001120", "b", "worker 100"], ["from a"],
        ["1.22 us", "300 ns", "0.000001445", "c", "worker 100"], ["from b < a"]]
    assert rows(view(work, "slowest", "--hide", "0xb"))[-1] == ["from a"]


def test_the_slowest_calls_of_one_function(work):
    durations = list(range(1, 201))
    random.Random(3).shuffle(durations)
    requests(durations).write(work)
    text = view(work, "slowest", "--function", "0xb", "--limit", "3")
    for row, duration in zip(rows(text)[::2], (200, 199, 198), strict=True):
        before = durations[:durations.index(duration)]
        began = 2000 + 1000 * len(before) + sum(before)
        assert row[:3] == [f"{duration} ns", "100 ns", f"{began / 1e9:.9f}"]
    assert "197 more calls were no slower" in text


def test_a_call_that_began_before_the_ring_and_never_ended(work):
    trace = Timeline(flags=FIRST, ring_mb=1, last=9000)
    trace.thread(ended=False, current=1, last=5000).call(0, LEX, counters(1, 8000))
    trace.chunk(time(5000), costs(0, 0), opened(1, 1, 1000, RESTATED), number=9)
    trace.write(work)
    assert rows(view(work, "slowest"))[0][:4] == ["8.00 us", "8.00 us", "<0.000005000",
                                                  "c (still open)"]
    assert "1 call was still open" in view(work, "percentiles")


def test_a_call_whose_end_the_ring_has_taken_gets_no_duration(work):
    """The thread's first chunk was kept for a slow call, and its last was used again."""
    trace = Timeline(ring_mb=1, last=900_000)
    trace.thread(start=1000, last=900_000).call(0, LEX, counters(2, 3100))
    trace.chunk(costs(0, 0), whole_call(1, 1, 1000, 3000), time(5000), opened(1, 1, 5000))
    trace.write(work)
    assert [row[0] for row in rows(view(work, "slowest"))] == ["3.00 us"]
    assert "still open" not in view(work, "percentiles")
    assert "(events are missing)" in view(work, "replay")


@pytest.mark.parametrize("option", ["--function", "--focus", "--thread"])
def test_a_pattern_that_matches_nothing_is_an_error(work, option):
    compiler_timeline().write(work)
    done = work.analyze("--view", "replay", option, "absent", "trace.bin", status=1)
    assert "'absent' matches no" in done.stderr
