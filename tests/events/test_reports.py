"""Events in every report, and their ratios, from traces with exact figures."""
import csv
import json

import pytest

from support.control import CPROF, ctl, serving, build_servant, span_of
from support.events import EVENT_ROW, EVENTS_SEGMENT, NUMBERS, events_trace
from support.exports import formats_of
from support.needs import need_perf_events
from support.readers import callgrind_rows, pprof, pprof_top
from support.trace_writer import BY_PERF, EMIT, LEX, MAIN, PARSE, SAMPLES, Trace, named, open_call
from support.views import page_data, rows, view
from support import TESTS

SECOND = 10**9
# Of parse, lex and emit. Too few samples stand behind emit's.
HARDWARE = {"cycles": (4000000, 1000000, 99000), "instructions": (2000000, 3000000, 500000),
            "cache-references": (800000, 400000, 0), "cache-misses": (200000, 20000, 0)}
SOFTWARE = {"page-faults": (700, 30, 1), "context-switches": (5, 60, 0)}


def ratios(profile, key):
    return [profile[named(function)][key] for function in (PARSE, LEX, EMIT, MAIN)]


def test_a_ratio_needs_both_parts_and_enough_samples(work):
    events_trace(HARDWARE).write(work)
    profile = work.profile()
    assert ratios(profile, "instructions_per_cycle") == [0.5, 3, None, None]
    assert ratios(profile, "cache_misses_per_reference") == [0.25, None, None, None]
    assert ratios(profile, "instructions_per_call") == [200000, 3000, 500000, None]
    assert profile.data["instructions_per_cycle"] == pytest.approx(5500 / 5099, rel=1e-4)
    assert "branch_misses_per_branch" not in profile.data
    text = work.analyze("trace.bin", COLUMNS=160).stdout
    assert "; 1.08 instructions per cycle; 18.3% of cache references miss" in " ".join(text.split())
    assert rows(text.split("\n\n")[1])[:2] == [
        "Self % Total Calls IPC Miss rate Self/call instructions cache-references cache-misses "
        "Function Source",
        f"4,000,000 78.4% 4,000,000 10 0.50 25.0% 400,000 2,000,000 800,000 200,000 {named(PARSE)}"]


def test_counts_that_are_exact_have_a_ratio_however_few(work):
    events_trace(SOFTWARE).write(work)
    assert ratios(work.profile(), "page_faults_per_call") == [70, 0.03, 1, 0]


def test_no_ratio_is_made_of_different_processes(work):
    events_trace(HARDWARE).write(work)
    events_trace({"cycles": (10**9, 0, 0)}, pid=200).write(work, "other.bin")
    profile = work.profile("trace.bin", "other.bin")
    assert "instructions_per_cycle" not in profile.data and profile.data["instructions"] == 5500000
    assert not any("instructions_per" in key for key in profile[named(PARSE)])


@pytest.mark.parametrize("typed", ["context_switches", " Context-Switches ", "cs"])
def test_an_event_is_a_metric_under_its_name(work, typed):
    events_trace(SOFTWARE).write(work)
    first = rows(view(work, "functions", "--metric", typed))[1]
    assert first.startswith("60 92.3% 60 1,000 0.06 30")


def test_an_event_that_was_not_recorded_says_how_to_get_it(work):
    events_trace(SOFTWARE).write(work)
    message = work.analyze("--metric", "cycles", "trace.bin", status=1).stderr
    assert "--event cycles" in message and "events, page-faults, context-switches" in message


def test_every_format_has_each_event_once(work):
    events_trace(SOFTWARE).write(work)
    for name in set(formats_of(work)) - {"chrome", "lcov"}:
        work.analyze("--metric", "cs", "--format", name, "-o", name, "trace.bin")
    assert (work.path / "folded").read_text().splitlines() == [
        f"{named(MAIN)};{named(PARSE)} 5", f"{named(MAIN)};{named(LEX)} 60"]
    first = next(csv.DictReader((work.path / "csv").read_text().splitlines()))
    assert [int(first[key]) for key in ("context_switches", "page_faults", "self_events")] == [
        60, 30, 30]
    assert pprof_top(work, "pprof")[named(LEX)] == (60, 60)
    assert pprof(work, "-raw", "pprof").count("page-faults/count") == 1
    assert callgrind_rows(work, "callgrind", "context_switches")[named(MAIN)] == (0, 65)
    page = (work.path / "html").read_text()
    metrics = page_data(page)["metrics"]
    assert [metric["title"] for metric in metrics] == ["Calls", "Page faults", "Context switches"]


def test_a_pack_and_a_filter_keep_events(work):
    events_trace(HARDWARE).write(work)
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "all.cprof")
    assert work.profile("all.cprof").functions == work.profile().functions
    focused = work.profile("--focus", named(LEX), "all.cprof").data
    assert focused["instructions"] == 3000000 and focused["instructions_per_cycle"] == 3


def test_diff_and_gates_take_any_event_in_any_order(work):
    events_trace(SOFTWARE).write(work, "old.bin")
    worse = {"context-switches": (5, 60, 0), "page-faults": (1400, 30, 1)}
    events_trace(worse).write(work, "new.bin")
    sides = ["old.bin", "new.bin"]
    compared = json.loads(work.analyze("diff", "--format=json", "--metric=Faults", *sides).stdout)
    assert compared["metric"] == "page_faults"
    work.analyze("diff", "--fail-if", "context-switches>10%", *sides)
    done = work.analyze("diff", "--fail-if", f"{named(PARSE)}:self_page-faults>50%", *sides,
                        status=3)
    assert "went from 700 to 1,400" in " ".join((done.stdout + done.stderr).split())


def test_a_trace_from_before_lists_is_compared_by_its_event(work):
    old = Trace(timing=SAMPLES, event=b"page-faults")
    thread = old.thread(sampler=BY_PERF, samples=100)
    thread.call(thread.call(0, MAIN, open_call(0)), PARSE, open_call(100, 10))
    old.write(work, "old.bin")
    events_trace(SOFTWARE).write(work, "new.bin")
    assert work.profile("--metric", "page_faults", "old.bin").data["total_events"] == 100
    done = work.analyze("diff", "--fail-if", "page-faults>10%", "old.bin", "new.bin", status=3)
    assert "went from 100 to 731" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("totals, is_complete, words", [
    ((0, SECOND, SECOND - 1000, 0), True, None),
    ((0, SECOND, SECOND // 4, 0), True, "instructions had a counter for only 25.0% of the time"),
    ((0, SECOND, SECOND, SECOND // 5), False, "instructions went uncounted for 200 ms"),
    ((0, 0, 0, SECOND), False, "instructions went uncounted for 1.00 s"),
], ids=["all the time", "in turns", "throttled", "never"])
def test_an_event_that_was_not_always_counted_says_so(work, totals, is_complete, words):
    events_trace(HARDWARE, {"instructions": totals}).write(work)
    data = work.profile().data
    assert data["complete"] == is_complete
    assert [words in warning for warning in data["warnings"]] == [True] * (words is not None)


def test_events_that_are_unknown_or_unlisted_are_skipped(work):
    trace = events_trace(SOFTWARE)
    trace.other_segments.append((EVENTS_SEGMENT, 0, bytes([200] * 48)))
    for subject in (0, 200, 2**40 + NUMBERS["page-faults"], NUMBERS["cycles"]):
        trace.threads[0].row(2, EVENT_ROW, 5, 5, subject=subject)
    trace.write(work)
    data = work.profile().data
    assert data["metrics"] == ["calls", "events", "page_faults", "context_switches"]
    assert data["page_faults"] == 731 and data["complete"]


def test_spans_and_top_have_each_event(work, tmp_path_factory):
    need_perf_events()
    servant = build_servant(tmp_path_factory)
    with serving(work, servant, settings={"CPROF_EVENT": "page-faults,cs"}) as program:
        program.do(*["alpha 1"] * 200)
        ctl(work, "snapshot")
        program.do(*["alpha 1"] * 20)
        shown = work.run(CPROF, "top", "--count=1", "--metric=cs", "trace.bin").stdout
        program.finish()
    assert "by context-switches" in shown
    whole, before, after = (span_of(work, *words, "trace.bin").data["context_switches"]
                            for words in ([], ["--to", "1"], ["--from", "1"]))
    assert before + after == whole and 0 < after < before


@pytest.mark.parametrize("name, counts", [("events-1.bin", (1007, 132)),
                                          ("events-outside-1.bin.zst", (1028, 128))])
def test_a_released_trace_is_read(work, name, counts):
    """From programs/events/known.c 1000 100: with hooks, and linked statically without."""
    data = work.profile(TESTS / "traces" / name).data
    assert (data["page_faults"], data["context_switches"]) == counts
    assert data["total_events"] == data["page_faults"] and data["complete"]
