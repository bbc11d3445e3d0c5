"""Every watched call is timed once, or reported as dropped; and the trace keeps what it should."""
import re
import signal

import pytest

from support import PREFIX
from support.cases import INSTRUMENTED, Compilation, case_named
from support.timelines import cells
from watch.recordings import (DEFAULT, LIGHT, TIMER, duration, modes, program_finder, tally,
                              timings, view)

MEGABYTE = 1 << 20
MILLISECOND = 10**6
FENTRY = Compilation("fentry", ("-fno-inline", "-fno-ipa-icf", "-fno-ipa-pure-const",
                                "-fno-ipa-modref"),
                     ("sh", "-c", f'CPROF_CC=$0 exec {PREFIX}/bin/cprof-cc "$@"'), ())
SLOW_CALL = '(id=7, name="slow") = 8'

program = pytest.fixture(program_finder, name="program")


def count(work, trace="trace.bin"):
    timed, dropped = tally(work, trace)
    assert dropped == {}
    return timed["watched"]


def split_of(text):
    """The first slow call's time as running, blocked and preempted."""
    parts = re.findall(r"(\w+) ([\d.]+ \w+)", re.search(r"#\d+: (.*)", text)[1])
    return {kind: duration(time) for kind, time in parts}


@pytest.mark.parametrize("name, how, reason", [
    ("dlopen_reuse", FENTRY, None),
    ("exception_frames", FENTRY, None),
    ("fork_both_work", INSTRUMENTED, None),
    ("longjmp_frames", INSTRUMENTED, None),
    ("coroutines_ucontext", FENTRY, None),
    ("recursion_direct", INSTRUMENTED, None),
    ("signal_every_instruction", FENTRY, "a signal"),
    ("signal_timer", INSTRUMENTED, "a signal"),
    ("threads_exit_cancel", FENTRY, "no return"),
    ("threads_small_stack", FENTRY, None),
], ids=lambda value: getattr(value, "name", None))
def test_a_case_with_every_function_watched(work, name, how, reason):
    """`reason` starts the only one for which a call may be dropped."""
    case = case_named(name)
    case.compile(work, "gcc -O2", how)
    for mode, settings in [(DEFAULT, {"CPROF_TIMELINE_RING": 32}),
                           (LIGHT, {"CPROF_TIME": "light"})]:
        printed = case.run(work, settings, mode.launcher(pattern="*"))
        assert list(case.mistakes(work, printed, True)) == []
        timed, dropped = tally(work)
        assert set(dropped) <= {reason}
        calls = sum(one["calls"] for one in work.profile().functions if one["counted"])
        assert timed.total() + sum(dropped.values()) == calls


@timings
@pytest.mark.parametrize("how, number, calls",
                         [("threads", 100, 4000), ("fork", 10, 18), ("pause", 10, 20)])
def test_each_call_counts_once(work, program, mode, how, number, calls):
    work.run(*mode.launcher(), program("server.c"), how, number)
    assert count(work) == calls


@pytest.mark.parametrize("options", [
    ("--timeline",), ("--timeline-min", "1s"), ("--timeline-depth", "1"), ("--timeline-ring", "1"),
    ("--heap", "--locks"), ("--exclude", "parse")], ids=" ".join)
def test_beside_other_options(work, program, options):
    work.run(*DEFAULT.launcher(*options), program("server.c"), "plain", 50000)
    assert count(work) == 50000
    calls = re.findall(r'\(id=(\d+), name="request (\d+)"\) = (\d+)',
                       view(work, "slowest", "--function", "watched", "--limit", "20"))
    assert len(calls) == 20
    assert all(id == name == str(int(result) - 1) for id, name, result in calls)


@timings
def test_a_snapshot_has_the_calls_so_far(work, program, mode):
    work.run(*mode.launcher(), program("server.c"), "snapshot", 100)
    assert (count(work, "trace.bin.snapshot-1"), count(work)) == (101, 201)


@modes
def test_a_killed_program_leaves_all_its_figures(work, program, mode):
    work.run(*mode.launcher(), program("server.c"), "killed", 1000, status=-signal.SIGKILL)
    assert count(work) == 1002
    assert SLOW_CALL in view(work, "slowest", "--function", "watched")
    assert re.search(r'(?m)^ +1 .* "slow"$', view(work, "values", "--function", "watched"))
    assert 'watched(id=-1, name="fatal")' in view(work, "replay").partition("Still open")[2]


@pytest.mark.parametrize("mode, hooks", [(DEFAULT, "wrapper"), (LIGHT, "flag"), (TIMER, "wrapper")],
                         ids=["default", "light", "timer"])
def test_an_early_slow_call_outlasts_a_million_others(work, program, mode, hooks):
    """It works for 100 ms of CPU time, and sleeps for 200 ms. Only load can make those longer."""
    ring = ("--timeline-ring", "4") * (mode == DEFAULT)  # as light mode has
    work.run(*mode.launcher(*ring), program("server.c", hooks=hooks), "slow", 1000000)
    assert count(work) == 1000001
    assert (work.path / "trace.bin").stat().st_size < 10 * MEGABYTE
    text = view(work, "slowest", "--function", "watched", "--limit", "20")
    text = text[text.index(SLOW_CALL):]
    call, times = re.search(r"#(\d+)", text)[1], split_of(text)
    assert times["running"] > 70 * MILLISECOND
    assert times["blocked"] > 190 * MILLISECOND
    text = view(work, "slowest", "--function", "watched", "--call", call)
    tree = cells(text.partition("\nInside call")[2].split("\n\n")[1])
    took = {row[-1]: duration(row[1]) for row in tree if row[-1] in ("work", "rest")}
    assert took["work"] > 70 * MILLISECOND
    assert mode == TIMER or took["rest"] > 190 * MILLISECOND


@modes
def test_a_call_that_shares_its_processor_is_preempted(work, program, mode):
    """Three threads spin beside it, so its 100 ms of work take about 400."""
    command = program("server.c"), "crowded", 3
    if mode == TIMER:  # without strace, which would block the thread at each tick
        work.record(*command, CPROF_TIME="light", CPROF_WATCH="watched")
    else:
        work.run(*mode.launcher(), *command)
    times = split_of(view(work, "slowest", "--function", "watched"))
    assert times["running"] > 70 * MILLISECOND
    assert times["preempted"] > 100 * MILLISECOND and times["blocked"] < times["preempted"]


@timings
def test_a_catch_does_not_end_the_call_of_another_fiber(work, program, mode):
    work.run(*mode.launcher(), program("fibers.cc"), "catch")
    text = view(work, "slowest", "--function", "watched_request")
    assert sorted(re.findall(r"\(fiber=.*", text)) == ["(fiber=0) = 10", "(fiber=1) = 11"]


@timings
def test_abandoned_fibers_do_not_use_up_the_room_for_open_calls(work, program, mode):
    work.run(*mode.launcher(), program("fibers.cc"), "abandon")
    timed, dropped = tally(work)
    assert timed["watched_request"] == timed["watched_last"] == 1
    # The default mode awaits the latest 8,192, in case the program has copied their stacks.
    assert dropped == {"no return": 50000 - 8192 * (mode == DEFAULT)}
