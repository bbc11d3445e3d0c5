"""The CPU timer that samples stacks inside the program."""
import signal

import pytest

from support import PREFIX
from support.runs import AS_USER, open_workspace
from support.stacks import PROGRAMS, built_once, is_about, stacks, under

PART_MS, NAP_MS, MILLISECOND = 100, 200, 1e6


@pytest.fixture
def scenes(tmp_path_factory):
    return built_once(tmp_path_factory, "timer_scenes.c")


def play(work, *command, status=0, **settings):
    assert work.run(*command, status=status, CPROF_TIME="light", **settings).stderr == ""
    return stacks(work)


def thread_named(profile, name):
    (thread,) = [thread for thread in profile.data["threads"] if thread["name"] == name]
    return thread


@pytest.mark.parametrize("flags, compiler", [((), "gcc"), ((), "clang"), (("-static",), "gcc"),
                                             (("-finstrument-functions",), "gcc")])
def test_an_ordinary_user_gets_whole_stacks_and_the_kernels_time(tmp_path_factory, flags, compiler):
    # The installed library may lie where another user cannot read it.
    with open_workspace(built_once(tmp_path_factory, "timer_scenes.c", *flags, compiler=compiler),
                        PREFIX / "lib/libcprof.so.1") as work:
        times = play(work, *AS_USER, "./prog", "in_kernel", "in_faults", "sort", "signalled",
                     LD_LIBRARY_PATH=work.path)
        profile = work.profile()
    assert is_about(under(times, "main", "in_kernel"), PART_MS)
    assert is_about(under(times, "main", "in_faults"), PART_MS)
    assert is_about(under(times, "main", "sort", "compare", "in_user"), PART_MS)
    assert is_about(under(times, "main", "signalled", "handle", "in_user"), PART_MS)
    assert profile.samplers() == {"timer"} and profile.data["rooted_share"] >= 0.99


def test_a_very_deep_stack_is_folded_and_reaches_its_root(work, scenes):
    times = play(work, scenes, "deep")
    assert under(times, "descend", "even", "odd", "even", "in_user") > 0
    assert under(times, "odd", "odd") == 0 and work.profile().data["rooted_share"] == 1
    assert (work.path / "trace.bin").stat().st_size < 20000


def test_fibers_and_small_stacks_are_sampled(work, scenes):
    times = play(work, scenes, "fiber", "small_stack")
    assert is_about(under(times, "in_fiber", "in_user"), PART_MS)
    assert is_about(under(times, "work_and_nap", "in_user"), PART_MS)
    profile = work.profile()
    assert profile.data["rooted_share"] >= 0.99
    napper = thread_named(profile, "napper")
    assert napper["total_wait_ns"] >= NAP_MS * MILLISECOND
    assert napper["total_wait_ns"] == pytest.approx(napper["wall_ns"] - napper["cpu_ns"], rel=0.02)


def test_time_in_which_the_signal_was_held_back_is_not_given_to_a_later_stack(work, scenes):
    times = play(work, scenes, "alternate_stack")
    assert is_about(times["[unsampled]"], PART_MS) and under(times, "main") < PART_MS / 2


def test_a_thread_without_hooks_is_sampled(work, scenes):
    assert is_about(under(play(work, scenes, "unhooked"), "work_unhooked"), PART_MS)


def test_children_and_later_images_are_sampled(work, scenes):
    times = play(work, scenes, "forked", "in_kernel", "execute")
    assert is_about(under(times, "main", "forked"), PART_MS)
    assert is_about(under(times, "main", "in_kernel"), PART_MS)
    assert is_about(under(times, "main", "sort"), PART_MS)


def test_a_library_that_takes_anothers_place_gets_its_own_time(work, scenes):
    for name in ("first", "second"):
        work.run("gcc", "-O2", "-shared", "-fPIC", f"-DNAME={name}", PROGRAMS / "burning_plugin.c",
                 "-o", f"{name}.so")
    times = play(work, scenes, "plugins")
    assert is_about(under(times, "main", "plugins", "first"), PART_MS)
    assert is_about(under(times, "main", "plugins", "second"), PART_MS)


def test_a_pause_leaves_out_cpu_time_and_waiting(work, scenes):
    times = play(work, scenes, "in_user", "paused", "paused_thread")
    assert under(times, "unrecorded") == 0 and is_about(sum(times.values()), PART_MS)
    (thread,) = work.profile().data["threads"]
    assert thread["total_wait_ns"] <= thread["wall_ns"] - 6 * NAP_MS * MILLISECOND


def test_samples_and_waiting_outlive_a_kill(work, scenes):
    times = play(work, scenes, "killed", status=-signal.SIGKILL)
    assert is_about(under(times, "main", "killed", "in_kernel"), PART_MS)
    for thread in work.profile().data["threads"]:
        assert thread["total_wait_ns"] == pytest.approx(thread["wall_ns"] - thread["cpu_ns"],
                                                        abs=10 * MILLISECOND)
        assert thread["total_wait_ns"] >= 0.7 * NAP_MS * MILLISECOND


def test_a_seccomp_filter_stops_only_new_timers(work, scenes):
    times = play(work, scenes, "confined", "sort", "small_stack")
    assert is_about(under(times, "main", "sort"), PART_MS)
    assert is_about(times["[unsampled]"], PART_MS)


def test_snapshots_are_taken_while_no_hook_runs(work, scenes):
    play(work, scenes, "in_user", "in_kernel", CPROF_SNAPSHOT_EVERY="10ms")
    early = stacks(work, "--to", "2", "trace.bin")
    assert under(early, "main") > 0
    assert is_about(under(stacks(work, "--from", "2", "trace.bin") + early, "main"), 2 * PART_MS)
