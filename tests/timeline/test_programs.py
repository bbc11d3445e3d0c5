"""Timelines of real programs: their order is known, and their figures must be the records'."""
import os
import re
import signal
import subprocess
from collections import Counter

import pytest

from support import ANALYZER, PREFIX, TESTS, Profile, Workspace, environment
from support.timelines import (Chrome, export, export_quickly, nanoseconds, replayed_calls, rows,
                               view)

MS = 10**6
PAIR = "pair(leaf leaf)"
ON = {"CPROF_TIMELINE": 1}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("scenes")).build("timeline/scenes.c")


@pytest.fixture(scope="module")
def wrapped_scenes(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("wrapped")).build(
        "timeline/scenes.c", build=f"{PREFIX}/bin/cprof-cc -O2", hooks=(), link=())


def profile_of(work):
    return Profile(work.run(ANALYZER, "--format", "json", "trace.bin").stdout)


def check_durations(chrome, profile, *names):
    """Each is rounded to a nanosecond, and raised to 0 if noise made it negative. A profile's
    maximum is at most its total: a sum of rounded parts, and mostly noise for a tiny function."""
    for name in names:
        durations, recorded = [call.duration for call in chrome.named(name)], profile[name]
        assert len(durations) == recorded["calls"]
        assert recorded["max_ns"] <= max(durations) + 1, name
        assert recorded["max_ns"] >= max(durations) - 9 or name in ("pair", "leaf", "many"), name
        assert abs(min(*durations, recorded["max_ns"]) - recorded["min_ns"]) <= 1, name


@pytest.mark.parametrize("settings", [
    {}, {"CPROF_CLOCK": "monotonic"}, {"CPROF_RECORDS": 3}, {"CPROF_TIMELINE_RING": 1}], ids=str)
def test_order_and_durations(work, scenes, settings):
    work.record(scenes, "order", **ON, **settings)
    chrome = export(work, warning="")
    assert chrome.shape() == "main(order({}descend(descend(descend({} leaf) leaf) leaf)))".format(
        f"spin {PAIR} " * 17, PAIR)
    check_durations(chrome, profile_of(work), "main", "order", "spin", "pair", "leaf")
    for index, call in enumerate(chrome.named("spin")):
        assert call.ended - call.began >= 0.98 * (50 << index)
        assert chrome.named("pair")[index].began - call.ended >= 0.98 * (50 << index)


def test_a_minimum_holds_within_a_depth_limit(work, scenes):
    work.record(scenes, "order", **ON, CPROF_TIMELINE_MIN="1s", CPROF_TIMELINE_DEPTH=9)
    assert export(work, warning="").calls == [] and profile_of(work).calls["spin"] == 17


def test_excluded_functions_leave_the_others_their_durations(work, scenes):
    work.run(scenes, "many", 500, **ON, CPROF_EXCLUDE="pair")
    chrome = export(work, warning="")
    assert chrome.shape() == f"main(many({' '.join(['leaf'] * 1000)}))"
    check_durations(chrome, profile_of(work), "main", "many", "leaf")


@pytest.mark.parametrize("program, settings", [
    ("scenes", {}), ("scenes", {"CPROF_CLOCK": "monotonic"}), ("scenes", {"CPROF_EXCLUDE": "pair"}),
    ("wrapped_scenes", {})], ids=str)
def test_a_minimum_duration(work, request, program, settings):
    """Any call is long if the thread is preempted in it."""
    work.record(request.getfixturevalue(program), "requests", CPROF_TIMELINE_MIN="2ms", **settings)
    chrome, profile = export(work, warning=""), profile_of(work)
    assert min(call.duration for call in chrome.calls) >= 0.999 * 2 * MS
    assert 10 <= chrome.counts()["spin"] <= chrome.counts()["request"] < 40
    assert {call.path for call in chrome.named("spin")} == {("main", "requests", "request", "spin")}
    assert abs(max(call.duration for call in chrome.named("spin")) - profile["spin"]["max_ns"]) <= 1
    assert profile.calls["leaf"] == 200
    (row,) = rows(view(work, "percentiles", "--function", "request"))
    assert row[:3] == ["100", "<2.00 ms", "<2.00 ms"] and re.fullmatch(r"[\d.]+ ms", row[4])
    lines = [line.strip() for line in replayed_calls(view(work, "replay", "--limit", "0"))]
    assert lines.count("* started") == 100
    assert " ".join(lines).count("* started spin } request") == chrome.counts()["spin"]


def test_a_minimum_keeps_the_calls_that_end_between_calibrations(work, scenes):
    """Those are left to the hooks alone."""
    work.run(scenes, "order", CPROF_TIMELINE_MIN="10us")
    chrome = export(work)
    assert min(call.duration for call in chrome.calls) >= 9990
    assert len(chrome.named("spin")) >= sum(50 << index > 11_000 for index in range(17))


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
def test_a_depth_limit(work, scenes, clock):
    work.record(scenes, "order", CPROF_TIMELINE_DEPTH=3, CPROF_CLOCK=clock)
    chrome = export(work)
    assert chrome.shape() == f"main(order({'spin pair ' * 17}descend))"
    check_durations(chrome, profile_of(work), "main", "order", "spin")


@pytest.mark.parametrize("program", ["scenes", "wrapped_scenes"])
@pytest.mark.parametrize("depth, excluded, each", [
    (3, "nothing", "pair"), (4, "nothing", PAIR), (3, "pair", "leaf leaf"), (2, "pair", "")])
def test_a_depth_limit_in_a_hot_loop(work, request, program, depth, excluded, each):
    work.run(request.getfixturevalue(program), "many", 500, CPROF_TIMELINE_DEPTH=depth,
             CPROF_EXCLUDE=excluded)
    chrome, profile = export(work, warning=""), profile_of(work)
    assert chrome.shape() == (f"main(many({' '.join([each] * 500)}))" if each else "main(many)")
    assert profile.calls["leaf"] == 1000
    check_durations(chrome, profile, *chrome.counts())


@pytest.mark.parametrize("program", ["scenes", "wrapped_scenes"])
def test_calls_past_a_depth_limit_give_their_time_to_the_one_shown(work, request, program):
    work.run(request.getfixturevalue(program), "waits", 200, CPROF_TIMELINE_DEPTH=3)
    chrome = export(work, warning="")
    assert chrome.shape() == f"main(waits({' '.join(['wait_briefly'] * 200)}))"
    assert min(call.duration for call in chrome.calls) >= 4000
    check_durations(chrome, profile_of(work), "wait_briefly")


@pytest.mark.parametrize("count, ending", [(300_000, signal.SIGSEGV), (300_001, signal.SIGKILL)])
def test_a_ring_shows_what_ran_before_a_crash(work, scenes, count, ending):
    work.run(scenes, "crash", count, status=-ending, CPROF_TIMELINE_RING=1)
    assert (work.path / "trace.bin").stat().st_size < 2 * 2**20
    text = view(work, "replay", "--limit", "30")
    assert 150_000 < int(re.search(r"Timeline  ([\d,]+) calls. A ring", text)[1].replace(",", ""))
    lines = [line.strip() for line in replayed_calls(text) if not line.startswith("Still")]
    assert lines[-15:] == [
        "} pair", "pair {", "leaf", "leaf", "} pair", "} many", "descend {", "descend {",
        "last_words {", "leaf", "last_words", "descend", "descend", "crash", "main"]
    assert profile_of(work).calls["pair"] == count


def test_a_call_open_at_a_crash_leaves_overhead_out(work, scenes):
    work.run(scenes, "crash", 1, status=-signal.SIGKILL, **ON)
    check_durations(export(work, warning="normal exit"), profile_of(work), "last_words", "main")


def test_a_kill_at_any_instruction_leaves_the_calls_that_were_counted(work):
    states = int(work.run(work.build("timeline/stopped.c")).stdout)
    totals = set()
    for state in (f"state.{number}" for number in range(states)):
        profile = Profile(work.run(ANALYZER, "--format", "json", state).stdout)
        profile.check_consistency()
        done = work.run(ANALYZER, "--format", "chrome", state)
        assert Chrome(done.stdout).counts() == profile.calls and "damaged" not in done.stderr, state
        totals.add(profile.calls.total())
    assert totals == {2, 3, 4, 5, 6}


def test_a_minimum_duration_still_shows_where_a_crash_was(work, scenes):
    """The short calls come from the records, which fold recursion."""
    work.run(scenes, "crash", 11, status=-signal.SIGKILL, CPROF_TIMELINE_MIN="1s")
    assert export(work, warning="normal exit").shape() == "main(crash(descend(last_words)))"


@pytest.mark.parametrize("pairs", range(150_000, 152_000, 500))
def test_a_ring_that_begins_deep_in_the_stack(work, scenes, pairs):
    """A chunk restates 409 of the 2,000 open calls, so their returns are followed by a gap. After
    it, a call has a name only if the slow path wrote it, or if a new chunk restates it. A chunk
    holds about 2,000 pairs, so each case has that chunk begin at another depth."""
    work.run(scenes, "deep", pairs, CPROF_TIMELINE_RING=1)
    lines = [re.sub(r"^ *(\[\d+\] )?", "", line)
             for line in replayed_calls(view(work, "replay", "--limit", "5000"))]
    returns = lines[lines.index("} descend"):]
    before_gap = returns[:returns.index("(events are missing)")]
    assert "} descend\nleaf\n" * 400 in "\n".join(before_gap)
    assert not any("pair" in line or "many" in line for line in returns)


def test_threads_have_names_starts_and_ends(work, scenes):
    work.run(scenes, "threads", 300, **ON)
    chrome = export(work)
    worker = f"worker(many({' '.join([PAIR] * 300)}))"
    assert chrome.shapes() == ["main(threads(leaf))", worker, worker]
    assert {event["args"]["name"] for event in chrome.events if event["name"] == "thread_name"} \
        == {"prog", "first", "second"}
    assert Counter(name for name, _ in chrome.instants("thread")) == {"thread start": 3,
                                                                      "thread end": 2}
    (outer,) = chrome.named("threads")
    for call in chrome.named("worker"):
        assert outer.began < call.began < call.ended < outer.inner[0].began


def test_a_forked_child_lies_within_its_parents_wait(work, scenes):
    work.run(scenes, "forks", **ON)
    chrome = export(work)
    assert chrome.shapes() == [f"main(forks({PAIR} leaf))", "main(forks(spin))"]
    assert chrome.counts() == profile_of(work).calls
    assert chrome.named("pair")[0].ended < chrome.named("spin")[0].began
    assert chrome.named("spin")[0].ended < chrome.named("leaf")[-1].began
    assert rows(view(work, "percentiles", "--function", "main"))[0][0] == "1"


def test_jumps_end_calls_even_inlined_ones(work, scenes):
    work.run(scenes, "jumps", **ON)
    once = f"descend(descend(jump)) leaf inlined(jump) {PAIR}"
    assert export(work).shape() == f"main(jumps({once} {once}))"


def test_signal_handlers(work, scenes):
    work.run(scenes, "signals", 10_000, **ON)
    chrome = export_quickly(work)
    assert chrome.named("interrupted")[0].shape() == "interrupted(handler(leaf) leaf)"
    assert chrome.counts() == profile_of(work).calls
    assert {call.shape() for call in chrome.named("handler")} == {"handler(leaf)"}
    assert {tuple(each.name for each in call.inner if each.name != "handler")
            for call in chrome.named("pair")} == {("leaf", "leaf")}


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("interrupted")).build("timeline/interrupted.c")


def interrupt(work, program, words, **settings):
    """Returns how many calls the program made. The handler ran in some, and others were over."""
    done = work.record(program, *words.split(), **ON, **settings)
    attempts, actions = map(int, done.stdout.split())
    assert attempts >= 400 and attempts > actions > 0
    return attempts


def check_bystanders(chrome, attempts):
    assert [(call.path, call.shape()) for call in chrome.named("bystander")] == attempts * [
        (("main", "attempt", "bystander"), "bystander(rest)")]


@pytest.mark.parametrize("words, settings", [
    ("sleeps", {}), ("calls", {"CPROF_EXCLUDE": "handler"}), ("blinks", {}), ("blinks unseen", {}),
    ("switches", {}), ("switches unseen", {})], ids=str)
def test_a_handler_at_any_instruction_of_a_hook(work, interrupted, words, settings):
    attempts = interrupt(work, interrupted, words, **settings)
    done = work.analyze("--format", "chrome", "trace.bin")
    assert "timeline" not in done.stderr
    assert Chrome(done.stdout).counts() == profile_of(work).calls
    check_bystanders(Chrome(done.stdout), attempts)


@pytest.mark.parametrize("words, settings", [
    ("pauses", {}), ("pauses unseen", {}), ("jumps", {}),
    ("sleeps", {"CPROF_TIMELINE_MIN": "2ms"}), ("calls", {"CPROF_TIMELINE_DEPTH": 4}),
    ("switches", {"CPROF_TIMELINE_DEPTH": 4})], ids=str)
def test_a_handler_that_costs_a_call_spares_the_next(work, interrupted, words, settings):
    attempts = interrupt(work, interrupted, words, **settings)
    chrome = export(work, warning="")
    check_bystanders(chrome, attempts)
    assert {call.caller for call in chrome.named("victim")} <= {"attempt"}
    assert chrome.named("victim") or "CPROF_TIMELINE_MIN" in settings
    assert chrome.counts()["main"] == 1


def test_a_jump_that_no_hook_sees_is_not_passed_over(work, interrupted):
    interrupt(work, interrupted, "jumps unseen")
    done = work.analyze("--format", "chrome", "trace.bin")
    assert "timeline" in done.stderr or Chrome(done.stdout).counts() == profile_of(work).calls


def test_a_fiber_is_not_charged_for_its_time_away(work, scenes):
    work.run(scenes, "fibers", **ON)
    chrome = export(work)
    assert chrome.shape() == (f"main(fibers) fiber(leaf) main(fibers(spin)) fiber({PAIR}) "
                              "main(fibers)")
    first, second = chrome.named("fiber")
    assert (first.how, second.how, second.is_new) == ("suspended", "ended", False)
    assert second.duration <= second.ended - first.began - 5 * MS
    assert abs(second.duration - profile_of(work)["fiber"]["max_ns"]) <= 2  # two parts
    assert rows(view(work, "percentiles", "--function", "fiber"))[0][0] == "1"


def test_a_pause_is_left_out(work, scenes):
    work.run(scenes, "pauses", **ON)
    chrome = export(work, warning="")
    assert chrome.shape() == f"main(pauses(leaf)) main(pauses(resumes({PAIR}) leaf))"
    first, second = chrome.named("pauses")
    assert second.duration <= second.ended - first.began - 5 * MS
    assert {row[-2]: row[0] for row in rows(view(work, "percentiles"))} == {
        "main": "1", "pauses": "1", "pair": "1", "leaf": "4"}


def test_tail_calls(work, wrapped_scenes):
    work.run(wrapped_scenes, "tails", **ON)
    once = "jumps_to_leaf(leaf) sorts sorts(compare)"
    chrome = export(work)
    assert chrome.shape() == f"main(tails({once} {once}))"
    assert chrome.counts() == profile_of(work).calls
    assert rows(view(work, "percentiles", "--function", "sorts"))[0][0] == "2"


def test_regions_marks_counters_and_the_process(work, scenes):
    work.run(scenes, "notes", **ON)
    chrome = export(work)
    request = f"request({PAIR} spin)"
    assert chrome.shape() == f"main(notes(loading({request} {request} {request})))"
    assert [event["args"]["value"] for event in chrome.others("counter")] == [-1, -2, -3]
    for call, mark in zip(chrome.named("request"), chrome.others("mark"), strict=True):
        assert call.inner[0].ended <= nanoseconds(mark) <= call.inner[1].began
    first = {event["name"]: event["args"] for event in reversed(chrome.others("process"))}
    last = {event["name"]: event["args"] for event in chrome.others("process")}
    assert 15 * 2**20 < last["Resident memory"]["bytes"] - first["Resident memory"]["bytes"] < 2**25
    assert last["CPU time"]["ns"] > first["CPU time"]["ns"]
    assert last["Page faults"]["count"] > first["Page faults"]["count"]
    assert "prog" in [event["name"] for event in chrome.others("module")]


@pytest.mark.parametrize("link, before, after", [(("-lcprof",), "leaf", "pair"),
                                                 ((), "pair", "alpha_step")],
                         ids=["when loaded", "when first called"])
def test_a_module_appears(work, scenes, link, before, after):
    work.build(TESTS / "cases/parts/alpha.c", "-shared", "-fPIC", output="alpha.so", link=link)
    work.run(scenes, "plugin", **ON)
    chrome = export(work)
    assert chrome.shape() == f"main(plugin(leaf {PAIR} alpha_run(alpha_step alpha_step)))"
    moment = dict(chrome.instants("module"))["alpha.so"]
    assert chrome.named(before)[0].ended <= moment <= chrome.named(after)[0].ended


def test_a_timeline_through_a_pipe(work, scenes):
    script = f"{PREFIX}/bin/cprof run --timeline -o - -- {scenes} many 3000 | " \
             f"{ANALYZER} --format chrome -"
    assert Chrome(work.run("sh", "-c", script).stdout).counts() == {
        "main": 1, "many": 1, "pair": 3000, "leaf": 6000}


def test_a_full_file_ends_the_timeline_but_not_the_counts(work, scenes):
    done = work.run("prlimit", f"--fsize={2**19}", scenes, "many", 200_000, **ON)
    assert len(done.stderr.splitlines()) == 1
    profile = profile_of(work)
    assert profile.calls["leaf"] == 400_000 and not profile.data["complete"]
    calls, missing = rows(view(work, "percentiles", "--function", "leaf"))[0][:2]
    assert int(calls.replace(",", "")) + int(missing.replace(",", "")) == 400_000


def test_a_kept_trace_is_read_without_its_binary(work):
    """Never replace it."""
    chrome = Chrome(work.analyze("--format", "chrome", TESTS / "traces/timeline-1.bin").stdout)
    names = dict(zip(dict.fromkeys(call.name for call in chrome.calls),
                     ["main", "rest", "nap", "worker", "wide", "leaf"], strict=True))
    wide = f"wide({' '.join(['leaf'] * 36)})"
    assert [re.sub(r"[^() ]+", lambda name: names[name[0]], shape) for shape in chrome.shapes()] \
        == ["main(rest) main(rest(nap))", f"worker({wide} {wide} {wide})"]
    assert [event["args"]["value"] for event in chrome.others("counter")] == [1, 2, 3]
    ((mark, moment),), (nap,) = chrome.instants("mark"), chrome.named("rest")[1].inner
    assert mark == "awake" and nap.ended <= moment
    assert nap.duration == 2_096_714
    assert max(call.duration for call in chrome.calls if len(call.inner) == 36) == 7355


@pytest.mark.parametrize("settings", [{"CPROF_TIMELINE_RING": 1}, {"CPROF_TIMELINE_DEPTH": 2}],
                         ids=str)
def test_a_running_program(work, scenes, settings):
    with subprocess.Popen([scenes, "runs", "10"], cwd=work.path, env=environment(**settings),
                          stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            moving = work.run(ANALYZER, "--view", "replay", "--limit", "9", "trace.bin").stdout
            # The ring may turn past what is being read, so only a still one has a known end.
            program.send_signal(signal.SIGSTOP)
            os.waitpid(program.pid, os.WUNTRACED)
            still = work.run(ANALYZER, "--view", "replay", "--limit", "9", "trace.bin").stdout
        finally:
            program.kill()
    assert all("which is running" in text and "damaged" not in text for text in (moving, still))
    assert replayed_calls(still)[-2:] == ["runs", "main"]


def test_a_call_takes_at_most_six_bytes(work, scenes):
    work.run(scenes, "many", 1_000_000, **ON)
    assert (work.path / "trace.bin").stat().st_size <= 6 * 3_000_000
    assert rows(work.run(ANALYZER, "--view", "percentiles", "--function", "leaf",
                         "trace.bin").stdout)[0][0] == "2,000,000"
