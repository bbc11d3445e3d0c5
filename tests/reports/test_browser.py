"""The flame graph and the HTML page, in Chromium and Firefox."""
import os
import time

import pytest

from support.views import page_data
from support.browsers import check_in_browsers, check_page
from support.exports import MODES, SHAPES, line_of, record_shapes, write_comparison
from support.hostile_names import AS_TEXT, HOSTILE, write_named_trace
from support.trace_writer import (EMIT, FIRST, JUMPS_OUT, LEX, MAIN, PARSE, SHORTENED, STAND_IN,
                                  TAIL, THROTTLED, Trace, compiler_trace, counters, tree_trace,
                                  waiting_trace)
from support.waiting_traces import recursive_trace, shortened_trace


def test_the_flame_graph(work):
    compiler_trace(arguments=(b"<script>throw 1</script>",)).write(work)
    work.analyze("trace.bin", "-o", "flame.svg")
    check_in_browsers(work.path / "flame.svg", "flamegraph.using")


def test_the_flame_graph_draws_waiting(work):
    waiting_trace().write(work)
    work.analyze("trace.bin", "--metric=time", "-o", "flame.svg")
    check_in_browsers(work.path / "flame.svg", "flamegraph.waiting")


def test_using_the_page(work):
    trace = compiler_trace()
    other = trace.thread(name=b"other")
    other.call(0, LEX, counters(6, 250_000))
    trace.write(work)
    check_page(work, "page_using.using")


@pytest.mark.parametrize("mode", ["cycles", "samples"])
def test_the_page_of_a_program(work, mode):
    record_shapes(work, mode)
    check_page(work, "page.program", functions=work.profile().functions, timed=not MODES[mode],
               callLine=line_of("main calls descend"), hotLine=line_of("round < rounds"))


def test_the_page_counts_recursion_once(work):
    tree_trace(3000, functions=12).write(work)
    check_page(work, "page.figures", functions=work.profile().functions, timed=True)


def test_the_page_marks_what_is_uncertain(work):
    trace = Trace(flags=FIRST)
    thread = trace.thread(costs=(10, 10, 5))
    main = thread.call(0, MAIN, counters(1, 900_000, 1_000_000))
    thread.call(main, LEX, counters(1000, 3000))
    thread.call(main, EMIT, counters(50, 50_000), flags=THROTTLED)
    stand_in = thread.call(0, PARSE, counters(0, 5000), flags=STAND_IN)
    thread.call(main, PARSE, counters(1, 0, 5000), context=stand_in, flags=SHORTENED)
    thread.call(stand_in, PARSE, counters(1, 0, 2000), context=stand_in, flags=SHORTENED)
    trace.write(work)
    profile = work.profile()
    check_page(work, "page.marks", functions=profile.functions, timed=True,
               warnings=profile.data["warnings"])


def test_the_page_marks_durations_that_end_at_a_tail_call(work):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 5000, 105_000))
    parse = thread.call(main, PARSE, counters(1, 10_000))
    thread.call(parse, LEX, counters(1, 90_000), flags=TAIL)
    trace.write(work)
    check_page(work, "page.tailCalls")


def test_the_page_draws_waiting_and_marks_a_jump_out(work):
    waiting_trace(JUMPS_OUT).write(work)
    check_page(work, "page.waiting", functions=work.profile().functions, timed=True)


@pytest.mark.parametrize("make", [recursive_trace, shortened_trace])
def test_the_page_splits_calls_as_the_analyzer_does(work, make):
    make().write(work)
    profile = work.profile()
    check_page(work, "page.splitCalls", functions=profile.functions, edges=profile.data["edges"],
               timed=True)


def test_the_page_of_a_comparison(work):
    write_comparison(work)
    check_page(work, "page.comparison", "diff", "old", "new")


def test_a_comparison_has_values_by_line_for_any_metric(work):
    record_shapes(work, "none")
    check_page(work, "page.comparedLines", "diff", "trace.bin", "trace.bin",
               callLine=line_of("main calls descend"))


def test_hostile_names_stay_text_in_the_page(work):
    markup = b"<!--<script>{{data}}<img src=x>"
    write_named_trace(work, markup + HOSTILE)
    check_page(work, "page.names", "trace.bin", "--keep-arguments", name=markup.decode() + AS_TEXT)


def source_in_page(work, *options):
    text = work.analyze("--format", "html", "trace.bin", *options).stdout
    data = page_data(text)
    return next(file for file in data["files"] if file["path"] == str(SHAPES))


def test_source_can_be_moved_or_left_out(work):
    record_shapes(work)
    (work.path / SHAPES.name).write_text("\tmoved\n" * 10)
    os.utime(work.path / SHAPES.name, (time.time() + 5,) * 2)
    file = source_in_page(work, "--source-map", f"{SHAPES.parent}={work.path}")
    assert set(file["blocks"][0]["lines"]) == {"    moved"}
    assert "changed after the run" in file["remark"]
    file = source_in_page(work, "--no-source")
    assert file["blocks"] == [] and "without source" in file["remark"]
