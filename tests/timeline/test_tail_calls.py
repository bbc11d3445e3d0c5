"""Durations that a tail call cuts short are marked alike in every view."""
import pytest

from support import PREFIX, Workspace
from support.timelines import export, rows, view
from support.timeline_writer import (JUMPS_OUT, NESTS_TAIL_CALLS, Timeline, costs, entry, leave,
                                     time, whole_call)
from support.trace_writer import EMIT, EXITED, FIRST, LEX, MAIN, PARSE, TAIL, counters, open_call

START = time(1000) + costs(0, 0)
LEGEND = "-fno-optimize-sibling-calls"
MS = 10**6


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("commands")).build(
        "timeline/commands.c", build=f"{PREFIX}/bin/cprof-cc -O2", hooks=(), link=())


@pytest.mark.parametrize("settings", [
    {}, {"CPROF_CLOCK": "monotonic"}, {"CPROF_TIMELINE_MIN": "1ms"}, {"CPROF_TIMELINE_DEPTH": 3}],
    ids=str)
def test_a_call_holds_the_one_that_it_jumps_to(work, commands, settings):
    work.record(commands, CPROF_TIMELINE=1, **settings)
    chrome, recorded = export(work), work.profile()["slow_command"]
    slow = chrome.named("slow_command")
    assert [(call.shape(), call.how) for call in slow] == 3 * [("slow_command(nap)", "ended")]
    durations = sorted(call.duration for call in slow)
    assert durations[0] >= 9.9 * MS
    assert durations[::2] == pytest.approx([recorded["min_ns"], recorded["max_ns"]], abs=20)
    cut = [call.how for name in ("syncs", "sync_command") for call in chrome.named(name)]
    assert set(cut) <= {"tail call"}
    assert cut or "CPROF_TIMELINE_MIN" in settings  # they are short, unless preempted
    for name in ("slowest", "percentiles"):
        assert "Calls of sync_command and syncs are timed only up to" in view(work, name)


def test_a_long_chain_is_cut_where_it_stops_nesting(work, commands):
    work.run(commands, "chain", CPROF_TIMELINE=1)
    links = [call for call in export(work).calls if call.name in ("ping", "pong")]
    assert [call.how for call in links] == 63 * ["ended"] + 37 * ["tail call"]
    assert min(call.duration for call in links[:63]) >= 9.9 * MS


def test_a_first_jump_into_a_library_in_a_pause(work, commands):
    """The dynamic linker has not bound its target, so the call ends only at the next hook."""
    work.run(commands, "pause", CPROF_TIMELINE=1)
    chrome = export(work)
    assert chrome.shape() == "main(pauses) main(nap)"
    assert chrome.named("pauses")[0].how == "tail call"


def calls_from_two_sites(cut, whole, **fields):
    """b jumps out where it is called from one site, and not from the other. c takes 90 ns."""
    trace = Timeline(flags=FIRST | EXITED | NESTS_TAIL_CALLS, **fields)
    thread = trace.thread(start=1000)
    calls = [(thread.call(0, PARSE, counters(len(cut), sum(cut)), flags=JUMPS_OUT), cut),
             (thread.call(0, PARSE, counters(len(whole), sum(whole)), site=7), whole),
             (thread.call(0, LEX, counters(1, 90)), [90])]
    shown = [(record, each) for record, durations in calls for each in durations
             if each >= trace.min_ns]
    trace.chunk(START, *(whole_call(1, record, 1000 * number, each)
                         for number, (record, each) in enumerate(shown, 1)))
    return trace


@pytest.mark.parametrize("cut, whole, cells", [
    ([5], [10, 20], [">5 ns", ">10 ns", ">20 ns", ">20 ns", ">20 ns"]),
    ([30], [10, 20], ["10 ns", "20 ns", ">30 ns", ">30 ns", ">30 ns"])])
def test_a_percentile_is_marked_if_a_cut_call_may_belong_above_it(work, cut, whole, cells):
    calls_from_two_sites(cut, whole).write(work)
    text = view(work, "percentiles")
    assert rows(text) == [["1", *["90 ns"] * 5, "c"], ["3", *cells, "b"]]
    assert LEGEND in text


def test_only_the_cut_call_is_marked_in_each_view(work):
    calls_from_two_sites([5], [10]).write(work)
    assert [row[0] for row in rows(view(work, "slowest", "--function", "0xb"))] == [
        "10 ns", ">5 ns"]
    replay = view(work, "replay")
    assert " >5 ns  b\n" in replay and " 10 ns  b\n" in replay and LEGEND in replay
    chrome = export(work)
    assert [event["args"] for event in chrome.events if event["ph"] == "E"] == [
        {"duration_ns": 5, "duration": ">5 ns", "end": "tail call"}, {"duration_ns": 10},
        {"duration_ns": 90}]
    assert LEGEND in chrome.data["otherData"]["legend"]
    assert "legend" not in export(work, "--focus", "0xc").data["otherData"]


@pytest.mark.parametrize("min_ns", [0, 50])
def test_the_slowest_view_names_a_cut_call_that_it_does_not_show(work, min_ns):
    calls_from_two_sites([5], [10], min_ns=min_ns).write(work)
    text = view(work, "slowest", "--limit", "1")
    assert [row[-2] for row in rows(text)] == ["c"]
    assert "Calls of b are timed only up to a tail call" in text and LEGEND in text
    assert "tail call" not in view(work, "slowest", "--function", "0xc")


def test_a_cut_call_is_not_known_to_be_under_the_minimum(work):
    calls_from_two_sites([5], [60], min_ns=50).write(work)
    assert rows(view(work, "percentiles", "--function", "0xb")) == [
        ["1", "1", *["60 ns"] * 4, ">60 ns", "b"]]


def test_in_an_older_trace_a_call_ends_at_any_jump(work):
    trace = Timeline()
    thread = trace.thread(start=1000)
    jumped_to = thread.call(thread.call(0, MAIN, counters(1, 5)), EMIT, counters(1, 70), flags=TAIL)
    trace.chunk(START, entry(1, 0), leave(5), entry(jumped_to, 0), leave(70))
    trace.write(work)
    assert [row[0] for row in rows(view(work, "slowest"))] == ["70 ns", "from a", ">5 ns"]


@pytest.mark.parametrize("flags, shape", [(NESTS_TAIL_CALLS, "a(d)"), (0, "d")])
def test_a_call_that_jumped_before_a_crash_is_open_if_tail_calls_nest(work, flags, shape):
    trace = Timeline(flags=FIRST | flags, min_ns=5000, last=2000)
    thread = trace.thread(ended=False, current=2, start=1000, last=2000)
    thread.call(thread.call(0, MAIN, open_call(5)), EMIT, open_call(70), flags=TAIL)
    trace.write(work)
    assert export(work, warning="").shape() == shape
