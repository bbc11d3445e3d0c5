"""Gates on times, with synthetic machines that drift, stall and are crowded."""
import itertools
import json
import random

import pytest

from support.trace_writer import (BY_PERF, MAIN, MS, SAMPLES, START_UNIX_NS, TELLS_CPU, Trace,
                                  as_group, counters, named)

PASSED, UNJUDGED, FAILED = 0, 1, 3
FIRST = 0x100
MANY = [100 * MS / rank for rank in range(1, 41)]
DOMINATED = [900 * MS, 50 * MS, 50 * MS]
numbers = itertools.count(1)
each_count = pytest.mark.parametrize("runs", [1, 3, 5])


def add_run(work, side, times, speed=1.0, hooks=None, load=0.0, sleep=0, calls=1000, jitter=0.01,
            group=0, rank=-1):
    """`speed` slows the functions, and the hooks too unless `hooks` says otherwise. For each unit
    of CPU time, the run waits `load` for a processor. Its last function also sleeps."""
    number = next(numbers)
    chance = random.Random(f"{side} {len(list((work.path / side).glob('*')))}")
    cost = round(20 * (hooks or speed))
    trace = Trace(run=number, pid=number, probes=TELLS_CPU, rank=rank, job_id=number * (rank >= 0),
                  start_unix_ns=START_UNIX_NS + number * 10**9)
    thread = trace.thread(costs=(cost, cost, 0))
    main = thread.call(0, MAIN, counters(1, 0))
    for index, time in enumerate(times):
        cpu = int(time * speed * chance.lognormvariate(0, jitter))
        preempted = int(cpu * load)
        wait = preempted + (sleep if index == len(times) - 1 else 0)
        thread.wait(thread.call(main, FIRST + index, counters(calls, cpu + wait)), wait)
        thread.cpu_ns += cpu + 2 * cost * calls
        thread.preempted += preempted
    trace.last = thread.last = thread.cpu_ns + thread.preempted + sleep
    if group:
        trace.threads = as_group(thread, group)
    (work.path / side).mkdir(exist_ok=True)
    trace.write(work, f"{side}/{number}.bin")


def add_runs(work, side, runs, times, **machine):
    for _ in range(runs):
        add_run(work, side, times, **machine)


def slowed(times, indices, share=0.25):
    """Those functions take `share` of the whole time more, between them."""
    factor = 1 + share * sum(times) / sum(times[index] for index in indices)
    return [time * (factor if index in indices else 1) for index, time in enumerate(times)]


def judge(work, condition="time>10%", new="new", *options):
    done = work.analyze("diff", "old", new, "--format=json", "--fail-if", condition, *options,
                        status=None)
    assert done.returncode in (PASSED, UNJUDGED, FAILED), done.stderr
    result = json.loads(done.stdout)["gates"][0]
    assert ("passed" in result["message"]) == (done.returncode == PASSED)
    return done.returncode, result


def status(*arguments):
    return judge(*arguments)[0]


MACHINES = [{}, {"speed": 1.5}, {"speed": 0.7}, {"load": 4}, {"speed": 1.3, "load": 2}]


@each_count
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_a_regression_is_told_from_the_machine(work, runs, machine):
    add_runs(work, "old", runs, MANY)
    work.analyze("pack", "old", "-o", "old.cprof")
    (work.path / "old").rename(work.path / "traces")
    (work.path / "old.cprof").rename(work.path / "old")
    add_runs(work, "new", runs, MANY, **machine)
    assert status(work) == status(work, "cpu>10%") == PASSED
    for name, times, calls in [("largest", slowed(MANY, [0]), 1000),
                               ("small", slowed(MANY, [30]), 1000),
                               ("several", slowed(MANY, range(12)), 1000),
                               ("calls", slowed(MANY, range(40)), 1250)]:
        add_runs(work, name, runs, times, calls=calls, **machine)
        code, result = judge(work, "time>10%", name)
        assert code == FAILED, name
        assert result["judged"]["new"] / result["judged"]["old"] == pytest.approx(1.25, abs=0.03)


@each_count
@pytest.mark.parametrize("speed", [1, 0.8, 1.2])
@pytest.mark.parametrize("times, indices", [
    (MANY, range(40)), (MANY, range(30)), (DOMINATED, [0]), (DOMINATED, [0, 1]),
    (DOMINATED[:2], [0]), (DOMINATED[:1], [0])], ids=["all", "most", "1/3", "2/3", "1/2", "1/1"])
def test_a_regression_is_not_taken_for_drift(work, runs, speed, times, indices):
    add_runs(work, "old", runs, times)
    add_runs(work, "new", runs, slowed(times, indices), speed=speed)
    assert status(work) != PASSED


@pytest.mark.parametrize("factor, expected", [(1.25, UNJUDGED), (4, FAILED)])
def test_a_slowdown_of_everything_but_the_hooks(work, factor, expected):
    add_runs(work, "old", 3, MANY)
    add_runs(work, "new", 3, MANY, speed=factor, hooks=1)
    code, result = judge(work)
    assert (code, "in turn" in result["message"]) == (expected, expected == UNJUDGED)


@pytest.mark.parametrize("factor, expected", [(1.25, FAILED), (1.05, PASSED), (0.5, PASSED)])
def test_runs_in_turn_need_no_correction_for_speed(work, factor, expected):
    for _ in range(4):
        add_run(work, "old", MANY)
        add_run(work, "new", MANY, speed=factor, hooks=1)
    assert status(work) == expected


@each_count
def test_an_optimization_passes_and_one_of_most_functions_does_not_fail(work, runs):
    add_runs(work, "old", runs, MANY)
    add_runs(work, "new", runs, slowed(MANY, [0, 1], -0.2))
    add_runs(work, "most", runs, slowed(MANY, range(5, 40), -0.2))
    assert (status(work), status(work, "time>10%", "most")) == (PASSED, UNJUDGED)


def test_time_that_moves_between_functions_is_no_rise(work):
    add_runs(work, "old", 5, MANY)
    add_runs(work, "new", 5, slowed(slowed(MANY, [20], 0.2), [0], -0.2 / 1.2))
    assert status(work) == PASSED


@each_count
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_one_functions_gates(work, runs, machine):
    add_runs(work, "old", runs, MANY)
    add_runs(work, "new", runs, slowed(MANY, [3], 0.02), **machine)
    for figure in "self_cpu", "time":
        assert [status(work, f"{named(FIRST + index)}:{figure}>10%") for index in (3, 4)] == [
            FAILED, PASSED]


@each_count
@pytest.mark.parametrize("machine", [{}, {"speed": 0.7}, {"load": 4}], ids=str)
def test_a_sleep_fails_time_and_wait(work, runs, machine):
    add_runs(work, "old", runs, MANY, load=1)
    add_runs(work, "new", runs, MANY, sleep=100 * MS, **machine)
    add_runs(work, "same", runs, MANY, **machine)
    sleeper = named(FIRST + len(MANY) - 1)
    for condition in "time>10%", "wait>10ms", f"{sleeper}:self_time>10%", f"{sleeper}:wait>10%":
        assert (status(work, condition), status(work, condition, "same")) == (FAILED, PASSED)
    assert status(work, "cpu>10%") == PASSED
    assert status(work, "time>10%", "new", "--focus", sleeper) == FAILED


@pytest.mark.parametrize("rank", [-1, 0], ids=["alone", "pooled"])
def test_the_preemption_of_a_group_of_threads_is_no_blocking(work, rank):
    add_runs(work, "old", 3, MANY, group=10, rank=rank)
    add_runs(work, "new", 3, MANY, group=10, rank=rank, load=4)
    add_runs(work, "sleeps", 3, MANY, group=10, rank=rank, load=4, sleep=100 * MS)
    for condition in "time>10%", "wait>10ms":
        assert (status(work, condition), status(work, condition, "sleeps")) == (PASSED, FAILED)


@pytest.mark.parametrize("new", [[100, 100, 190, 100, 150], [100, 100, 100, 100, 230],
                                 [60, 140, 100, 80, 120]])
@pytest.mark.parametrize("rest", [[], MANY[20:]])
def test_scatter_that_could_hide_a_rise(work, new, rest):
    add_runs(work, "old", 5, [100 * MS, *rest])
    for time in new:
        add_run(work, "new", [time * MS, *rest], jitter=0.02)
    code, result = judge(work, f"{named(FIRST)}:cpu>10%")
    assert code == UNJUDGED and "may be anything from" in result["message"]


def test_functions_that_disagree_cannot_be_judged(work):
    add_run(work, "old", MANY, jitter=0.5)
    add_run(work, "new", MANY, jitter=0.5)
    assert status(work) == UNJUDGED


@pytest.mark.parametrize("stalled", ["old", "new"])
def test_a_stall_in_one_crowded_run(work, stalled):
    for side, times in ("old", MANY), ("new", MANY), ("slow", slowed(MANY, [2])):
        add_runs(work, side, 2, times)
        stalls = (side == "old") == (stalled == "old")
        add_run(work, side, slowed(times, [7], stalls), load=1)
    assert (status(work), status(work, "time>10%", "slow")) == (PASSED, FAILED)


@pytest.mark.parametrize("load, expected", [(0, UNJUDGED), (2, PASSED)])
def test_fenced_hooks_slow_less_than_the_program(work, load, expected):
    add_runs(work, "old", 3, MANY, calls=10**6, load=load)
    add_runs(work, "new", 3, MANY, calls=10**6, load=load, speed=1.5, hooks=1.1)
    assert status(work) == expected


@pytest.mark.parametrize("load, rise", [(0, 0.25), (1, 0.15)])
def test_a_stall_in_a_lone_baseline_hides_nothing(work, load, rise):
    add_run(work, "old", slowed(MANY, [7], 3), load=load)
    add_run(work, "new", slowed(MANY, [2], rise))
    assert status(work) == UNJUDGED


@pytest.mark.parametrize("samples, unseen, expected", [
    (0, 0, UNJUDGED), (20, 0, UNJUDGED), (5000, 0, PASSED), (5000, 2000, UNJUDGED)])
def test_samples_must_be_enough(work, samples, unseen, expected):
    for side in "old", "new":
        trace = Trace(timing=SAMPLES, run=next(numbers))
        thread = trace.thread(sampler=BY_PERF, samples=samples,
                              cpu_ns=(samples + unseen * (side == "new")) * MS)
        thread.call(0, MAIN, counters(1, samples * MS))
        trace.write(work, side)
    assert status(work) == expected


def test_a_failed_gate_gives_the_status(work):
    add_runs(work, "old", 3, MANY)
    add_runs(work, "new", 3, MANY, speed=1.25, hooks=1, calls=1020)
    assert judge(work, "time>10%", "new", "--fail-if=calls>1%")[0] == FAILED
