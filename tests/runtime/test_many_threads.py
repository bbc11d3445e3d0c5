"""Threads that come and go share their records, and stay countable one by one."""
import re

import pytest

from support.control import CPROF
from support import ANALYZER, TESTS, Profile
from support.variants import injecting, was_injected

CALLS_OF_ONE = 74


@pytest.fixture
def prog(work):
    return work.build("runtime/comes_and_goes.c", "-D_GNU_SOURCE")


def check_calls(profile, threads):
    assert profile.calls["reader"] == profile.calls["writer"] == threads // 2
    assert profile.edges["branch", "leaf"] == 64 * threads


def group_sizes(profile):
    holders = [thread["counted_in"] for thread in profile.data["threads"]]
    return {holder: holders.count(holder) for holder in set(holders)}


@pytest.mark.parametrize("settings", [{}, {"CPROF_TIME": "samples"}, {"CPROF_RECORDS": 20000},
                                      {"CPROF_EXCLUDE": "main,reader"}], ids=str)
def test_each_further_thread_costs_one_segment(work, prog, settings):
    sizes = []
    for threads in 400, 4000:
        assert work.record(prog, threads, **settings).stderr == ""
        sizes.append((work.path / "trace.bin").stat().st_size)
    assert sizes[1] - sizes[0] < 3600 * 256 + 200000
    profile = work.profile()
    assert profile.data["complete"] and "[shortened]" not in profile.calls
    assert len(profile.data["threads"]) == 4001
    assert profile.edges["branch", "leaf"] == 64 * 4000


def test_a_group_has_the_figures_of_its_threads(work, prog):
    work.run(prog, 1000)
    profile = work.profile()
    check_calls(profile, 1000)
    sizes, threads = group_sizes(profile), profile.data["threads"]
    assert max(sizes.values()) > 50 and len({thread["tid"] for thread in threads}) == 1001
    for holder, size in sizes.items():
        group = [thread for thread in threads if thread["counted_in"] == holder]
        if holder != 0:
            assert threads[holder]["calls"] == sum(t["calls"] for t in group) == size * CALLS_OF_ONE
        assert len({thread["name"][:6] for thread in group}) == 1
        accounted = sum(t["total_ns"] + t["outside_ns"] + t["overhead_ns"] for t in group)
        assert accounted == pytest.approx(sum(thread["wall_ns"] for thread in group), rel=0.1)

    rows = work.analyze("--view", "threads", "--limit", 0, "trace.bin").stdout
    assert f"/{max(sizes.values())} threads" in rows
    assert len(re.findall(r" \d+/\d+( threads)?$", rows, re.M)) == len(sizes)
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "all.cprof")
    assert work.profile("all.cprof").data["threads"] == threads


def test_a_filter_takes_a_group_whole_or_says_why_not(work, prog):
    work.run(prog, 1000)
    readers = work.profile("--thread", "reader", "trace.bin")
    assert readers.data["calls"] == 500 * CALLS_OF_ONE and len(readers.data["threads"]) == 500
    assert "counted together" in work.analyze("--thread", "writer-a", "trace.bin", status=1).stderr


def test_few_threads_and_those_on_a_timeline_stay_apart(work, prog):
    for threads, settings in (64, {}), (400, {"CPROF_TIMELINE": 1}):
        work.run(prog, threads, **settings)
        assert set(group_sizes(work.profile()).values()) == {1}


def test_a_kill_loses_no_call(work, prog):
    work.run(prog, 2000, "kill", status=-9)
    profile = work.profile()
    assert profile.data["complete"]
    check_calls(profile, 1000)


def test_the_spans_on_both_sides_of_a_snapshot(work, prog):
    work.run(prog, 2000, "snapshot")
    for side in "--to", "--from":
        span = work.analyze("--format=json", side, "halfway", "trace.bin").stdout
        check_calls(Profile(span), 1000)


def test_the_heap_of_a_group(work, prog):
    work.run(CPROF, "run", "--heap", "--", prog, 1000)
    serve = work.profile()["serve"]
    assert (serve["alloc_count"], serve["live_bytes"], serve["lost_bytes"]) == (1000, 400, 0)
    assert "serve" in work.analyze("--view", "holders", "trace.bin").stdout


def test_a_trace_that_is_cut_keeps_the_records_before_the_cut(work, prog):
    work.run(prog, 2000)
    whole = (work.path / "trace.bin").read_bytes()
    (work.path / "cut.bin").write_bytes(whole[:-100 * 256])
    profile = work.profile("cut.bin")
    assert not profile.data["complete"] and profile.calls["serve"] >= 1900


def test_the_pinned_trace(work):
    profile = Profile(work.run(ANALYZER, "--format=json", TESTS / "traces/groups-1.bin.zst").stdout)
    assert profile.data["complete"] and profile.data["calls"] == 300 * CALLS_OF_ONE + 1
    assert len(profile.data["threads"]) == 301 > len(group_sizes(profile))


def test_ended_threads_are_found_where_a_filter_refuses_tgkill(work, prog):
    work.run(*injecting("tgkill", "error=EPERM"), prog, 600)
    assert was_injected(work)
    profile = work.profile()
    check_calls(profile, 600)
    assert max(group_sizes(profile).values()) > 20
