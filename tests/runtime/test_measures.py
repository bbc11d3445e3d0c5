"""Times, threads and limits. Times are held only to bounds that a busy machine cannot break."""
import platform
from pathlib import Path

import pytest

from support import ANALYZER, PREFIX, ROOT, TESTS, Profile

MILLISECOND = 1000000
COUNTER = {"x86_64": "tsc", "aarch64": "cntvct"}[platform.machine()]
TIMED_MODES = [{}, {"CPROF_CLOCK": "monotonic"}, {"CPROF_EXCLUDE": "nothing"},
               {"CPROF_TIMELINE": 1}, {"CPROF_TIMELINE_MIN": "1ms"}, {"CPROF_TIMELINE_DEPTH": 1}]


def run_timed(work, *arguments, **settings):
    work.build("runtime/timed.c")
    printed = work.run("./prog", *arguments, **settings).stdout.splitlines()
    return work.profile(), {name: int(value) for name, value in map(str.split, printed)}


@pytest.mark.parametrize("clock, name", [("counter", COUNTER), ("monotonic", "monotonic")])
def test_times_agree_with_the_programs_own_clocks(work, clock, name):
    profile, own = run_timed(work, CPROF_CLOCK=clock)
    assert profile.data["clock"] == name
    spin, nap = profile["spin"], profile["nap"]
    assert 0.97 * 50 * MILLISECOND <= spin["self_ns"] <= 1.03 * own["spin"]
    assert 0.97 * 60 * MILLISECOND <= nap["self_ns"] <= 1.03 * own["nap"]
    assert spin["min_ns"] >= 0.97 * 10 * MILLISECOND and spin["max_ns"] >= 0.97 * 40 * MILLISECOND
    assert spin["min_ns"] + spin["max_ns"] == pytest.approx(spin["total_ns"], rel=0.01)
    assert profile["spinner"]["total_ns"] >= spin["total_ns"]


def test_the_counter_is_used_only_where_the_kernel_trusts_it(work):
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    work.build("runtime/simple.c")
    work.run("./prog")
    clock = work.profile().data["clock"]
    assert clock in ("monotonic", COUNTER)
    assert clock != "tsc" or source.read_text() == "tsc\n"


def test_threads_have_names_and_wall_and_cpu_time(work):
    profile, _ = run_timed(work)
    threads = {thread["name"]: thread for thread in profile.data["threads"]}
    assert set(threads) == {"prog", "spinner", "sleeper"}
    spinner, sleeper = threads["spinner"], threads["sleeper"]
    assert 50 * MILLISECOND <= spinner["cpu_ns"] <= 1.1 * spinner["wall_ns"]
    assert sleeper["wall_ns"] >= 0.97 * 60 * MILLISECOND
    assert sleeper["cpu_ns"] < spinner["cpu_ns"]


def test_calls_open_at_a_kill_have_their_time(work):
    profile, _ = run_timed(work, "doomed", status=-9)
    assert profile["doomed"]["self_ns"] >= 0.97 * 20 * MILLISECOND
    assert profile["main"]["total_ns"] >= profile["doomed"]["total_ns"]
    assert profile.data["processes"][0]["ending"] == "abrupt"


@pytest.mark.parametrize("hooks", ["flag", "wrapper"])
def test_overhead_is_calibrated_and_removed_in_every_timed_mode(work, hooks):
    if hooks == "flag":
        work.build("runtime/family.c")
    else:
        work.run(PREFIX / "bin/cprof-cc", "-pthread", TESTS / "programs/runtime/family.c", "-oprog")
    for settings in TIMED_MODES:
        work.record("./prog", 100000, **settings)
        profile = work.profile()
        assert profile.data["overhead_ns"] >= profile.calls["work"] == 300000
        assert profile["work"]["doubt_ns"] > 0, f"not calibrated with {settings}"
        for thread in profile.data["threads"]:
            assert thread["total_ns"] < thread["wall_ns"]


def test_size_follows_paths_and_not_calls(work):
    work.build("runtime/family.c")
    sizes = []
    for calls in (10, 1000000):
        work.run("./prog", calls)
        sizes.append((work.path / "trace.bin").stat().st_size)
    assert sizes[0] == sizes[1] < 4096


def test_past_the_record_budget_only_paths_are_lost(work):
    work.build("runtime/hardship.c")
    work.run("./prog")
    whole, size = work.profile(), (work.path / "trace.bin").stat().st_size
    assert work.run("./prog", CPROF_RECORDS=100).stderr == ""
    short = work.profile()
    assert +short.edges == +whole.edges
    assert short.data["complete"] and "shortened" in " ".join(short.data["warnings"])
    assert (work.path / "trace.bin").stat().st_size < size / 100


def test_past_the_depth_limit_calls_are_dropped_and_counted(work):
    work.build("runtime/too_deep.c")
    done = work.run("./prog", 2000500)
    assert done.stderr.count("\n") == 1 and "depth limit" in done.stderr
    profile = work.profile()
    assert not profile.data["complete"] and "depth" in " ".join(profile.data["warnings"])
    assert profile.data["dropped_calls"] == 501
    assert profile.calls["descend"] == 1999999
    assert profile.edges["run", "after"] == 10


def test_a_hundred_thousand_short_threads(work):
    work.build("runtime/short_threads.c")
    few_kilobytes, few_mappings = map(int, work.run("./prog", 1000).stdout.split())
    kilobytes, mappings = map(int, work.run("./prog", 100000).stdout.split())
    assert kilobytes < few_kilobytes + 8192
    assert mappings < few_mappings + 100
    assert (work.path / "trace.bin").stat().st_size <= 100000 * 2048
    profile = Profile(work.run(ANALYZER, "--format", "json", "trace.bin").stdout)
    assert profile.data["complete"] and len(profile.data["threads"]) == 100001
    assert profile.edges["step", "leaf"] == 300000


@pytest.mark.parametrize("sanitized", ["program", "runtime too"])
def test_thread_sanitizer_finds_no_race(work, sanitized):
    # The sanitizer's own shadow stack would underflow where a fiber returns in another thread.
    flags = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"]
    link = ["-lcprof"]
    if sanitized != "program":
        link = [work.path / "build/lib/libcprof_static.a"]
        work.run("make", "-C", ROOT, "CC=gcc", f"CFLAGS=-O1 -g {' '.join(flags)}",
                 f"BUILD={work.path}/build", *link, MAKEFLAGS="")
        assert "__tsan_write" in work.run("nm", *link).stdout
    for source, arguments, function, calls in [
        ("cases/threads_alive_at_exit.c", [], "rest", 3),
        ("cases/context_migration.c", [], "step", 400),
        ("programs/runtime/short_threads.c", [400], "leaf", 1200),
    ]:
        work.build(TESTS / source, *flags, link=link)
        options = "atexit_sleep_ms=0 report_thread_leaks=0"
        # The sanitizer does not know of the timer's signal, so none may come.
        for settings in {}, {"CPROF_TIME": "light", "CPROF_HZ": 1}:
            assert work.run("./prog", *arguments, TSAN_OPTIONS=options, **settings).stderr == ""
            assert work.profile().calls[function] == calls
