"""Sampled, count-only and throttled traces, and tail calls."""
import pytest

from support.kitchen import MS, Kitchen, line_of
from support.trace_writer import (BY_PERF, BY_TIMER, COUNTS, EMIT, EXITED, FILTERED, FIRST,
                                  KERNEL_UNSAMPLED, LEX, MAIN, PARSE, SAMPLES, TAIL, THROTTLED,
                                  Trace, compiler_trace, counters, named, open_call, sampled_trace)


@pytest.fixture
def kitchen(work):
    return Kitchen(work)


def column(profile, key):
    return {function["name"]: function[key] for function in profile.functions}


def prose(work, *arguments):
    return " ".join(work.analyze(*arguments).stdout.split())


def test_samples_go_to_the_function_that_holds_them(work, kitchen):
    kitchen.sampled().write(work)
    assert work.analyze("--format=folded", "trace.bin").stdout.splitlines() == [
        "main;cook 25000000",
        "main;cook;chop 40000000",
        "main;cook;rand@plt 5000000",
        "main;cook;rinse 25000000",
        "main;cook;rinse;[unknown] 5000000",
    ]
    profile = work.profile()
    assert column(profile, "calls") == {"main": 1, "cook": 2, "chop": 10, "rinse": 0,
                                        "rand@plt": 0, "[unknown]": 0}
    assert {name for name, counted in column(profile, "counted").items() if counted} == {
        "main", "cook", "chop"}
    assert set(column(profile, "max_ns").values()) == {0}
    assert profile["rinse"]["doubt_ns"] == 10 * MS
    assert [profile.data[key] for key in ("timing", "samples", "overhead_ns", "unseen_ns")] == [
        "samples", 110, 10 * MS, 0]
    (edge,) = [edge for edge in profile.data["edges"] if edge["callee"] == profile["chop"]["id"]]
    assert [(site["line"], site["calls"], site["total_ns"]) for site in edge["call_sites"]] == [
        (line_of("cook chops"), 10, 40 * MS)]
    assert [(line["line"], line["self_ns"]) for line in profile.data["lines"][:3]] == [
        (line_of("in chop"), 39 * MS), (line_of("in rinse"), 25 * MS),
        (line_of("in stir"), 16 * MS)]


def test_the_report_of_a_sampled_trace(work, kitchen):
    kitchen.sampled().write(work)
    assert work.analyze("--limit=3", "trace.bin").stdout == """\
Command   ./app input
Time      1.00 s wall, 110 ms CPU; 100 ms in the functions below (sampled CPU time)
Threads   1 in 1 process
Calls     13 to 3 functions
Samples   110 at 1,000 Hz, by perf events; 10.0 ms in the hooks left out. Chance moves each share by
          under 9.8 points (95% confidence).

   Self      %    Total  Calls  Function  Source
40.0 ms  40.0%  40.0 ms     10  chop      98% at kitchen.c:13
25.0 ms  25.0%   100 ms      2  cook      64% at kitchen.c:8
25.0 ms  25.0%  30.0 ms      -  rinse     at kitchen.c:18

3 more functions have 10.0 ms (10.0%); --limit 0 shows all.

   Self      %  In function  Hot line
39.0 ms  39.0%  chop         kitchen.c:13
25.0 ms  25.0%  rinse        kitchen.c:18
16.0 ms  16.0%  cook         kitchen.c:8

  Total      %  Uninstrumented code, by caller  Source
                cook                            kitchen.c:21
30.0 ms  30.0%    rinse                         kitchen.c:16
5.00 ms   5.0%    rand@plt                      kitchen

Not listed: 3 hot lines.
- Not counted: the function has no hooks, and only samples or probes found it.
"""


def test_the_doubt_of_a_timers_samples_names_its_condition(work, kitchen):
    kitchen.sampled(sampler=BY_TIMER).write(work)
    assert ("under 9.8 points (95% confidence), unless the work repeats in step with the kernel's "
            "tick.") in prose(work, "trace.bin")


def test_events_are_never_nanoseconds(work, kitchen):
    kitchen.sampled(unit=1, event=b"page-faults").write(work)
    profile = work.profile()
    assert [profile.data[key] for key in ("event", "total_events", "total_ns", "metrics")] == [
        "page-faults", 100, 0, ["calls", "events"]]
    assert (profile["rinse"]["self_events"], profile["rinse"]["total_events"]) == (25, 30)
    assert not any(value for function in profile.functions for key, value in function.items()
                   if key.endswith("_ns"))
    assert "main;cook;chop 40\n" in work.analyze("--format=folded", "trace.bin").stdout
    text = prose(work, "--metric=page-faults", "trace.bin")
    assert "100 page-faults in the functions below" in text and "40 40.0% 40 10 chop" in text
    assert "no metric 'time'" in work.analyze("--metric=time", "trace.bin", status=1).stderr


def test_a_count_only_trace_goes_by_calls(work):
    compiler_trace(timing=COUNTS).write(work)
    profile = work.profile()
    assert (profile.data["total_ns"], profile.data["metrics"]) == (0, ["calls"])
    assert profile.functions[0]["name"] == named(LEX)
    assert f"{named(PARSE)};{named(LEX)} 40 " in prose(work, "--format=folded", "trace.bin")
    assert f"Calls % Total Function Source 50 92.6% 50 {named(LEX)}" in prose(work, "trace.bin")
    assert 'data-total="54"' in work.analyze("--format=flamegraph", "trace.bin").stdout


def test_a_stripped_program_keeps_its_samples_in_its_calls(work):
    sampled_trace().write(work)
    assert column(work.profile(), "self_ns") == {"app+0x8": 100, "app+0x9": 200, "[unknown]": 300}


def test_open_calls_get_no_time_without_a_clock(work):
    trace = Trace(timing=SAMPLES, flags=FIRST)
    thread = trace.thread(ended=False, last=10, current=1)
    thread.call(0, MAIN, open_call(7))
    trace.write(work)
    profile = work.profile()
    assert (profile.data["total_ns"], profile.data["threads"][0]["wall_ns"]) == (7, 10**9)


@pytest.mark.parametrize("sampler, reason", [
    (BY_PERF | KERNEL_UNSAMPLED, "time in the kernel was not sampled"),
    (BY_TIMER, "ended between samples"),
    (0, "could not be sampled"),
])
def test_cpu_time_that_no_sample_saw(work, sampler, reason):
    trace = Trace(timing=SAMPLES)
    thread = trace.thread(cpu_ns=200 * MS, sampler=sampler, samples=150, sampled_overhead=50 * MS)
    thread.call(0, MAIN, open_call(100 * MS))
    trace.write(work)
    (warning,) = work.profile().data["warnings"]
    assert warning.startswith("No sample saw 50.0 ms (25.0%)") and reason in warning


def test_unlike_measures_are_not_added_silently(work):
    compiler_trace(pid=1).write(work, "cycles.bin")
    compiler_trace(pid=2, timing=SAMPLES).write(work, "samples.bin")
    compiler_trace(pid=3, timing=SAMPLES, event=b"page-faults").write(work, "faults.bin")
    compiler_trace(pid=4, timing=SAMPLES, event=b"cache-misses").write(work, "misses.bin")
    (warning,) = work.profile("cycles.bin", "samples.bin").data["warnings"]
    assert "cycles.bin measured elapsed time, but samples.bin measured sampled CPU" in warning
    both = work.profile("cycles.bin", "faults.bin").data
    assert (both["total_ns"], both["total_events"], len(both["warnings"])) == (MS, MS, 1)
    assert "cannot be added up" in work.analyze("faults.bin", "misses.bin", status=1).stderr
    assert work.profile("faults.bin", "misses.bin", "--process=4").data["event"] == "cache-misses"


def test_a_sample_cannot_be_a_caller(work):
    trace = Trace(timing=SAMPLES)
    thread = trace.thread()
    sample = thread.sample(thread.call(0, MAIN, open_call(0)), LEX, 5)
    thread.call(sample, PARSE, open_call(0))
    trace.write(work)
    profile = work.profile()
    assert not profile.data["complete"] and named(PARSE) not in profile.calls


def test_throttled_figures_are_lower_bounds(work):
    trace = compiler_trace(flags=FIRST | EXITED | FILTERED)
    trace.threads[0].call(1, LEX, counters(50, 50_000), flags=THROTTLED)
    trace.write(work)
    profile = work.profile()
    for key in "throttled", "total_is_lower_bound":
        assert [name for name, marked in column(profile, key).items() if marked] == [named(LEX)]
    assert "CPROF_EXCLUDE" in profile.data["warnings"][0]
    text = prose(work, "trace.bin")
    assert ">500 us 47.6% >500 us >100 " in text and "the function was throttled" in text
    assert "At least 104 to 4 functions, 1 of them throttled" in text


def test_a_tail_call_ends_its_parent_and_has_no_line(work):
    trace = Trace(flags=FIRST, last=1000)
    thread = trace.thread(ended=False, last=1000, current=3)
    main = thread.call(0, MAIN, open_call(100))
    parse = thread.call(main, PARSE, counters(1, 200), site=0x51)
    thread.call(parse, EMIT, open_call(700), flags=TAIL, site=0x51)
    trace.write(work)
    profile = work.profile()
    keys = "total_ns", "min_ns", "max_ns"
    assert [profile[named(PARSE)][key] for key in keys] == [900, 200, 200]
    assert [profile[named(MAIN)][key] for key in keys] == [1000, 1000, 1000]
    sites = {edge["callee"]: edge["call_sites"][0] for edge in profile.data["edges"]}
    assert sites[profile[named(PARSE)]["id"]]["total_ns"] == 900
    assert "address" not in sites[profile[named(EMIT)]["id"]]
