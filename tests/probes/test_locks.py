"""cprof run --locks: waits for locks and conditions, and throws."""
import signal

import pytest

from support.probes import CLANG_CXX17, figures, line_of, record

HOLD_NS = 20000000
CONTENDED = {"locker": 3, "reader": 1, "writer": 1, "c11_locker": 1}
THROWS = {"thrower": 8, "rethrower": 3, "from_pointer": 2, "in_library": 2}


@pytest.fixture
def waits(compiled):
    return compiled("waits.c")


def test_only_contended_locks_count_and_conditions_are_apart(work, waits):
    profile = record(work, "--locks", waits, "contended")
    assert figures(profile, "lock_waits") == CONTENDED
    assert figures(profile, "condition_waits") == {"sleeper": 1, "c11_sleeper": 1}
    for count, time in ("lock_waits", "lock_wait_ns"), ("condition_waits", "condition_wait_ns"):
        for number, ns in figures(profile, count, time).values():
            assert number * HOLD_NS <= ns <= profile.data["wall_ns"]

    locks = {lock["name"]: lock for lock in profile.data["locks"]}
    assert {name: (lock["type"], lock["waits"]) for name, lock in locks.items()} == {
        "mutex": ("mutex", 3), "rwlock": ("rwlock", 2), "c11_mutex": ("mutex", 1),
        "condition": ("condition", 1), "c11_condition": ("condition", 1)}
    (waiter,) = locks["mutex"]["waiters"]
    assert waiter["stack"] == [profile["locker"]["id"], profile["run_waiter"]["id"]]
    assert waiter["line"] == line_of("waits.c", "pthread_mutex_lock(&mutex) == 0 && errno")
    view = work.analyze("trace.bin", "--view", "locks").stdout
    assert "to read, in reader < run_waiter" in view and "to write, in writer < run_waiter" in view


def test_a_run_that_watched_no_locks_is_not_called_free_of_waits(work):
    work.run(work.build("runtime/simple.c"))
    assert "--locks" in work.analyze("--view=locks", "trace.bin", status=1).stderr


def test_a_pause_is_left_out_of_a_wait(work, compiled):
    data = record(work, "--locks", compiled("paused_wait.c")).data
    (process,) = data["processes"]
    assert data["lock_waits"] == 1
    assert data["lock_wait_ns"] <= process["wall_ns"] - 0.99 * process["paused_ns"]


def test_linked_in(work, compiled):
    work.run(compiled("waits.c", build="clang -O0", link=("-lcprof_locks", "-lcprof")), "contended")
    assert figures(work.profile(), "lock_waits") == CONTENDED


def test_waits_that_time_out(work, waits):
    assert figures(record(work, "--locks", waits, "timed"), "lock_waits", "condition_waits") == {
        "time_out": (7, 0), "timed": (0, 3)}


@pytest.mark.parametrize("scenario", ["refusals", "old_condition"])
def test_results_are_libcs_own(work, waits, scenario):
    work.run(waits, scenario)
    assert figures(record(work, "--locks", waits, scenario), "lock_waits", "condition_waits") == {}


def test_a_cancelled_wait(work, waits):
    profile = record(work, "--locks", waits, "cancelled")
    assert figures(profile, "condition_waits") == {"sleeper": 1}


def test_a_deadlock_shows_who_waits(work, waits):
    profile = record(work, "--locks", waits, "deadlocked", status=-signal.SIGKILL)
    assert figures(profile, "lock_waits") == {"locker": 1}


@pytest.mark.parametrize("options, how", [("--locks", {}),
                                          ("--locks --heap", {"build": CLANG_CXX17})], ids=str)
def test_throws_by_throwing_function(work, compiled, options, how):
    executable = compiled("operators.cc", **how)
    assert figures(record(work, options, executable, "throws"), "throws") == THROWS
    folded = work.analyze("trace.bin", "--format", "folded", "--metric", "throws").stdout
    assert "main;run;throws;rethrower;thrower 3\n" in folded


def test_throws_in_a_plugin_of_a_c_program(work, compiled):
    profile = record(work, "--locks", compiled("host.c"), "throws",
                     compiled("operators.cc", "-shared", "-fPIC"))
    assert figures(profile, "throws") == THROWS
