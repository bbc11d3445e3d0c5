"""CPU time apart from waiting, in threads that run, block, are preempted, or are silent."""
import os
import struct
from contextlib import ExitStack

import pytest

from support.attribution import HOOKS, MS, about, build, run_known
from support.control import CPROF, read_line, started
from support.variants import injecting, was_injected
from support import TESTS

TIMED_MODES = [{"CPROF_CLOCK": "monotonic"}, {"CPROF_EXCLUDE": "nothing"}, {"CPROF_TIMELINE": 1},
               {"CPROF_TIMELINE_MIN": "1ms"}, {"CPROF_TIMELINE_DEPTH": 1}]


def stacks(work, metric):
    lines = work.analyze("--format", "folded", "--metric", metric, "trace.bin").stdout.splitlines()
    return {stack: int(value) for stack, value in map(str.split, lines)}


@pytest.mark.parametrize("hooks, settings", [
    *((hooks, {}) for hooks in HOOKS), *(("gcc wrapper", mode) for mode in TIMED_MODES)], ids=str)
def test_each_path_has_its_own_cpu_time_and_waiting(work, hooks, settings):
    build(work, "waiting.c", hooks=hooks)
    run_known(work, "./prog", "paths", **settings)
    cpu, wait, time = (stacks(work, metric) for metric in ("cpu", "wait", "time"))
    assert cpu["main;first_caller;computes"] == about(10)
    assert cpu["main;second_caller;computes"] == about(40)
    assert cpu["main;second_caller;does_both"] == about(20)
    assert cpu["main;first_caller;sleeps"] < MS
    assert wait["main;first_caller;sleeps"] >= 0.98 * 30 * MS
    assert wait["main;second_caller;does_both"] >= 0.98 * 20 * MS
    assert time == {stack: cpu.get(stack, 0) + wait.get(stack, 0) for stack in cpu | wait}


def test_short_waits_do_not_go_to_the_long_call_after_them(work):
    build(work, "waiting.c")
    own = int(work.run("./prog", "converse").stdout)
    assert work.profile()["asks"]["self_wait_ns"] >= 0.75 * own


@pytest.mark.parametrize("options, settings", [
    ([], {}), (["--heap"], {}), (["--heap"], {"CPROF_TIMELINE_MIN": "1ms"})], ids=str)
def test_a_crowded_processor_adds_only_waiting(work, options, settings):
    build(work, "waiting.c")
    pin = ("taskset", "-c", min(os.sched_getaffinity(0)))
    with ExitStack() as rivals:
        for _ in range(3):
            rivals.enter_context(started(work, *pin, "sh", "-c", "while :; do :; done"))
        run_known(work, *pin, CPROF, "run", *options, "--", "./prog", "crowded", **settings)
    profile = work.profile()
    data, computes = profile.data, profile["computes"]
    assert computes["self_cpu_ns"] == about(50) and computes["self_wait_ns"] > 50 * MS
    assert profile["allocates"]["self_cpu_ns"] > MS
    # All of the thread's CPU time, and none of its waiting, is either a function's or overhead.
    assert profile["main"]["total_cpu_ns"] + data["overhead_ns"] == pytest.approx(
        data["cpu_ns"], rel=0.05)
    assert profile["main"]["total_wait_ns"] == pytest.approx(
        data["wall_ns"] - data["cpu_ns"], rel=0.1)


def test_time_in_which_the_cpu_clock_stands_still_is_waiting(work):
    """As it does while a hypervisor has the processor. Other clocks need no system call."""
    build(work, "waiting.c")
    one_second = struct.pack("qq", 1, 0).hex()
    work.run(*injecting("clock_gettime", f"poke_exit=@arg2={one_second}"), "./prog", "sleep")
    assert was_injected(work, "(INJECTED: args)")
    assert work.profile()["sleeps"]["self_wait_ns"] >= 0.98 * 100 * MS


def check_silent_threads(profile):
    assert profile["idles"]["self_cpu_ns"] < 2 * MS
    assert profile["idles"]["self_wait_ns"] >= 80 * MS
    assert 80 * MS <= profile["spins"]["self_cpu_ns"] <= profile.data["cpu_ns"]


@pytest.mark.parametrize("ending, status", [("exits", 0), ("killed", -9)])
def test_threads_far_from_a_hook_when_the_process_ends(work, ending, status):
    build(work, "waiting.c")
    work.run("./prog", ending, status=status)
    check_silent_threads(work.profile())


def test_threads_far_from_a_hook_in_a_live_trace_and_a_snapshot(work):
    build(work, "waiting.c")
    with started(work, "./prog", "live") as process:
        assert read_line(process.stdout) == "ready\n"
        before = work.profile()
        work.run(CPROF, "ctl", "trace.bin", "snapshot")
        # No thread runs a hook from here on.
        spun = before["spins"]["self_cpu_ns"]
        assert any(work.profile()["spins"]["self_cpu_ns"] > spun + 20 * MS for _ in range(100))
    for profile in (before, work.profile("trace.bin.snapshot-1")):
        check_silent_threads(profile)
        assert "janitor" in [thread["name"] for thread in profile.data["threads"]]


@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
def test_the_header_covers_the_recorded_window(work, timing):
    build(work, "waiting.c")
    run_known(work, "./prog", "pause", CPROF_PAUSED=1, CPROF_TIME=timing)
    data = work.profile().data
    (process,) = data["processes"]
    assert data["cpu_ns"] == about(50, within=0.1) and data["overhead_ns"] < 10 * MS
    assert 0.98 * 100 * MS <= data["wall_ns"] <= process["wall_ns"] - 0.98 * 400 * MS


def test_a_released_trace_keeps_its_waiting(work):
    """traces/waiting-1.bin is from the scene `paths`, on a busy machine. Never replace it."""
    functions = work.profile(TESTS / "traces/waiting-1.bin").functions
    figures = [(round(one["self_cpu_ns"] / MS), round(one["self_wait_ns"] / MS))
               for one in functions]
    assert figures == [(50, 16), (20, 26), (0, 30), (0, 0), (0, 0), (0, 0)]
