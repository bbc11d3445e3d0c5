"""--since, --until and --call on the replay and the export; and calls too deep for Perfetto."""
import pytest

from support.scripted_timeline import call, chain, scripted
from support.timeline_writer import compiler_timeline
from support.timelines import export, replayed, view

A, B, C, D = range(0xa, 0xe)
REQUESTS = call(A, 5, *(call(B, 10 * own, call(C, 7, call(D, 3))) for own in (1, 9, 2, 5, 3)))


def test_calls_that_are_open_at_the_edges(work):
    compiler_timeline().write(work)
    span = "--since", "1500ns", "--until", "3700ns"
    assert view(work, "replay", *span).endswith("""\
  0.000001500            a { (began earlier)
  0.000001500              b { (began earlier)
  0.000001500   1.22 us      c (began earlier)
  0.000002879   1.72 us    } b
  0.000003189              d {
  0.000003599                c (still going on)
  0.000003700              } d (still going on)
  0.000003700            } a (still going on)
""")
    chrome = export(work, *span)
    slices = [(each.name, each.is_new, each.began, each.ended, each.how) for each in chrome.calls]
    assert slices == [
        ("a", False, 1500, 3700, "later"), ("b", False, 1500, 2879, "ended"),
        ("c", False, 1500, 2674, "ended"), ("d", True, 3189, 3700, "later"),
        ("c", True, 3599, 3700, "later")]
    assert not chrome.others("thread") and "5 calls. Only a span" in str(chrome.data["otherData"])
    assert replayed(view(work, "replay", "--since", "2us", "--until", "2.1us"))[2] == (
        "    c (began earlier, still going on)")


@pytest.mark.parametrize("moment", [
    "0.000003", ".000003", "3us", "3 us", " 3US ", "3µs", "0.003ms", "3000ns", "<0.000003000",
    "0.000003 sec"])
def test_ways_to_write_a_moment(work, moment):
    compiler_timeline().write(work)
    assert "from second 0.000003000 to the end" in view(work, "replay", "--since", moment)


@pytest.mark.parametrize("root, span", [
    (REQUESTS, "--since 1130ns --until 1200ns"), (REQUESTS, "--until 1025ns"),
    (REQUESTS, "--since 1250ns"), (REQUESTS, "--function 0xb --call 2"),
    (chain([A] * 450, REQUESTS), "--since 1580ns --until 1650ns")])
def test_skipping_chunks_changes_nothing(work, root, span):
    results = []
    for per_chunk in 10**6, 1 if root is REQUESTS else 10, 3:
        scripted(root, per_chunk).write(work)
        results.append((view(work, "replay", "--limit", "0", *span.split()),
                        export(work, *span.split()).events))
    assert results[0] == results[1] == results[2]


def test_a_span_in_which_events_are_missing(work):
    scripted(REQUESTS, per_chunk=2, lost=range(1, 9), ring_mb=1).write(work)
    assert replayed(view(work, "replay", "--since", "1010ns", "--until", "1020ns")) == [
        "(events are missing)"]


def test_one_call(work):
    scripted(REQUESTS).write(work)
    second = "--function", "0xb", "--call", "2"
    assert replayed(view(work, "replay", *second)) == ["b {", "  c {", "    d", "  } c", "} b"]
    assert [each.duration for each in export(work, *second).calls] == [60, 10, 3]
    assert export(work, *second, "--depth", "2").shape() == "b(c)"
    assert export(work, *second, "--hide", "0xc").shape() == "b(d)"


@pytest.mark.parametrize("arguments, status, message", [
    ("--view replay --since 2us --until 1us", 2, "the span is reversed"),
    ("--format chrome --until 0", 2, "the span is empty"),
    ("--view replay --since 0,5", 2, "with a point and no commas"),
    ("--view replay --since -1", 2, "--since needs a time"),
    ("--view replay --since 5", 1, "runs from second 0 to 0.000001255"),
    ("--view slowest --until 5", 2, "--until does not apply to the slowest view"),
    ("--since 5", 2, "--since does not apply to the functions view"),
    ("--format json --since 5", 2, "--since does not apply to the json format"),
    ("--view percentiles --function 0xb --call 1", 2, "--call does not apply"),
    ("--view slowest --call 1", 2, "--call needs --function"),
    ("--view slowest --function 0xb --call 0", 2, "from 1 to"),
    ("--view slowest --function 0xb --depth 2", 2, "--depth does not apply"),
    ("--view replay --function 0xb --call 1 --since 0", 2, "Give only one"),
    ("--format chrome --function 0xb", 2, "without --call"),
    ("--format chrome --function absent --call 1", 1, "matches no function"),
    *((f"{report} --function 0xb --call 6", 1, "the timeline has 5 calls of '0xb'")
      for report in ("--view slowest", "--view replay", "--format chrome"))])
def test_errors(work, arguments, status, message):
    scripted(REQUESTS).write(work)
    done = work.analyze(*arguments.split(), "trace.bin", status=status)
    assert message in done.stderr and done.stdout == ""


def test_calls_too_deep_for_perfetto_are_left_out(work):
    scripted(chain([A] * 511, call(B, 1, call(C, 1, call(D, 1))))).write(work)
    for depth in [], ["--depth", "0"], ["--depth", "600"]:
        chrome = export(work, *depth, warning="2 calls deeper than 512 levels are left out")
        assert len(chrome.calls) == 512 and "--focus" in chrome.data["otherData"]["too_deep"]
    assert "too_deep" not in export(work, "--depth", "512").data["otherData"]
    assert export(work, "--focus", "0xb").shape() == "b(c(d))"
    assert export(work, "--function", "0xc", "--call", "1").shape() == "c(d)"
