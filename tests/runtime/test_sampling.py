"""CPROF_TIME=samples and none. The programs count their own CPU time, which noise leaves alone."""
import re

import pytest

from support.needs import need_perf_events
from support.sampling import WITHOUT_PERF, launcher_for
from support import TESTS
from support.variants import injecting

MILLISECOND = 1000000
SOURCE = TESTS / "programs/modes/busy.c"

samplers = pytest.mark.parametrize("sampler", ["perf", "timer"])


def sample(work, sampler, *arguments, **settings):
    """The profile, in which `sampler` took every thread's samples, and the program's output."""
    work.build(SOURCE)
    done = work.record(*launcher_for(sampler), "./prog", *arguments, CPROF_TIME="samples",
                       **settings)
    profile = work.profile()
    assert done.stderr == "" and profile.samplers() == {sampler}
    return profile, done.stdout


@samplers
def test_cpu_time_goes_to_paths_lines_and_uninstrumented_code(work, sampler):
    profile, _ = sample(work, sampler)
    assert profile["compute"]["self_ns"] > 150 * MILLISECOND
    assert profile["rest"]["total_ns"] < 50 * MILLISECOND
    assert profile["copy"]["total_ns"] > 100 * MILLISECOND > profile["copy"]["self_ns"]
    assert profile.calls["compute"] == 1

    stacks = work.analyze("--format", "folded", "trace.bin").stdout
    # In glibc, memmove and memcpy are two names of one function.
    copying = re.findall(r"^main;copy;\w*mem(?:move|cpy)\w* (\d+)$", stacks, re.M)
    assert sum(map(int, copying)) > profile["copy"]["total_ns"] / 2, stacks
    hot_line = 1 + SOURCE.read_text().split("// the hot line")[0].count("\n")
    assert f"busy.c:{hot_line}" in work.analyze("--view", "lines", "trace.bin").stdout


@samplers
def test_blocking_calls_are_not_interrupted(work, sampler):
    profile, output = sample(work, sampler, "wait", CPROF_HZ=20000)
    assert output == "interrupted 0\n" and profile["compute"]["total_ns"] > 0


@samplers
def test_a_thread_that_blocks_every_signal_is_sampled(work, sampler):
    profile, _ = sample(work, sampler, "masked")
    assert profile["worker"]["total_ns"] > 100 * MILLISECOND


def test_time_is_kept_when_more_samples_come_between_hooks_than_the_ring_holds(work):
    profile, _ = sample(work, "perf", CPROF_HZ=50000)
    assert profile["compute"]["total_ns"] > 200 * MILLISECOND


def test_the_rate_follows_the_setting(work):
    def samples(hz):
        profile, _ = sample(work, "perf", CPROF_HZ=hz)
        return sum(thread["samples"] for thread in profile.data["threads"])

    assert 0 < 4 * samples(50) < samples(2000)


def test_page_faults_are_counted_where_they_happen(work):
    need_perf_events()
    work.build(SOURCE)
    assert work.run("./prog", "faults", CPROF_EVENT="page-faults").stderr == ""
    profile = work.profile()
    assert 1000 <= profile["touch_pages"]["self_events"] <= 1005
    assert profile.data["total_ns"] == 0


def test_an_event_that_cannot_be_counted_gives_one_line_and_cpu_time(work):
    work.build(SOURCE)
    (line,) = work.run(*WITHOUT_PERF, "./prog", CPROF_EVENT="cache-misses").stderr.splitlines()
    assert "CPROF_EVENT=cache-misses" in line
    profile = work.profile()
    assert profile["compute"]["total_ns"] > 150 * MILLISECOND and profile.samplers() == {"timer"}


def test_none_only_counts(work):
    work.build(SOURCE)
    work.run("./prog", "wait", CPROF_TIME="none")
    profile = work.profile()
    assert profile.calls["compute"] == 200 and profile.data["total_ns"] == 0


@pytest.mark.parametrize("name, value", [("TIME", "fast"), ("HZ", "0"), ("HZ", "1G"),
                                         ("EVENT", "bugs"), ("DEPTH", "-1"), ("THROTTLE", "2"),
                                         ("EXCLUDE", "x" * 5000)], ids=lambda text: text[:10])
def test_a_bad_value_gives_one_line_and_the_default(work, name, value):
    work.build(SOURCE)
    (line,) = work.run("./prog", "faults", **{f"CPROF_{name}": value}).stderr.splitlines()
    assert f"ignoring CPROF_{name}=" in line and "expected" in line
    assert work.profile()["touch_pages"]["total_ns"] > 0


def test_samples_in_a_library_that_other_threads_unload(work):
    need_perf_events()
    work.build("modes/unloads.c", "-DSPIN=first", "-shared", "-fPIC", output="first.so", hooks=(),
               link=())
    work.build("modes/unloads_at_once.c")
    assert work.run("./prog", CPROF_TIME="samples", CPROF_HZ=10000).stderr == ""
    profile = work.profile()
    once = profile["once"]
    assert profile.samplers() == {"perf"}
    assert once["calls"] == 600 and once["total_ns"] > 50 * MILLISECOND


def test_events_that_found_no_room_are_reported(work):
    need_perf_events()
    work.build(SOURCE)
    second_open_fails = injecting("perf_event_open", "error=EACCES:when=2+")
    done = work.run(*second_open_fails, "./prog", "faults", CPROF_EVENT="page-faults")
    assert len(done.stderr.splitlines()) == 1
    profile = work.profile("--metric", "calls", "trace.bin")
    assert not profile.data["complete"] and "lost samples" in " ".join(profile.data["warnings"])
