"""Each format, through a reader that its users would use."""
import csv
import fcntl
import io
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest

from support.hostile_names import AS_JSON, AS_TEXT, HOSTILE, write_named_trace
from support.needs import need
from support.readers import SVG, svg_frames
from support import SANITIZED_ANALYZER, TIMEOUT
from support.trace_writer import (LEX, MAIN, PARSE, Trace, compiler_trace, counters, named,
                                  tree_trace)

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def output(work, name, *options):
    return work.analyze("--format", name, *options, "trace.bin").stdout


def folded_stacks(text):
    pairs = [line.rsplit(" ", 1) for line in text.splitlines()]
    assert len(dict(pairs)) == len(pairs)
    return {tuple(stack.split(";")): int(value) for stack, value in pairs}


def flamegraph_pl_titles(work, folded):
    need(FLAMEGRAPH_PL)
    (work.path / "stacks").write_text(folded)
    done = work.run("perl", FLAMEGRAPH_PL, "stacks")
    assert not done.stderr
    return re.findall(r"<title>(.*?)</title>", done.stdout)


def test_all_formats_agree(work):
    tree_trace(2000, functions=60).write(work)
    profile = work.profile()
    total = profile.data["total_ns"]

    rows = list(csv.DictReader(io.StringIO(output(work, "csv"))))
    keys = "name", "calls", "self_ns", "total_ns", "min_ns", "mean_ns", "max_ns"
    assert [[row[key] for key in keys] for row in rows] == [
        [str(function[key]) for key in keys] for function in profile.functions]

    stacks = folded_stacks(output(work, "folded"))
    for function in profile.functions:
        name = function["name"]
        assert function["self_ns"] == sum(ns for each, ns in stacks.items() if each[-1] == name)
        assert function["total_ns"] == sum(ns for each, ns in stacks.items() if name in each)
    titles = flamegraph_pl_titles(work, output(work, "folded"))
    assert f"all ({total:,} samples, 100%)" in titles

    assert int(svg_frames(output(work, "flamegraph"))[0].get("data-total")) == total
    assert f"{total / 10**6:.2f} ms in the functions below" in output(work, "text")


def test_the_text_report(work):
    compiler_trace().write(work)
    assert output(work, "text", "--limit", "2") == """\
Command   ./app input
Time      1.00 s wall, 900 us CPU; 1.00 ms in the functions below (clock: tsc)
Threads   1 in 1 process
Calls     54 to 4 functions
Overhead  200 us removed

  Self      %   Total  Calls     Mean      Max  Function       Source
450 us  45.0%  450 us     50  9.00 us  90.0 us  [unknown]+0xc
250 us  25.0%  300 us      1   300 us   300 us  [unknown]+0xd

2 more functions have 300 us (30.0%); --limit 0 shows all.
"""


def test_limits(work):
    tree_trace(500, functions=60).write(work)
    count = len(work.profile().functions)
    assert output(work, "text").count("[unknown]") == 20
    assert output(work, "text", "--limit=0").count("[unknown]") == count
    assert len(output(work, "csv", "--limit=3").splitlines()) == 4


def report_on_terminal(work, columns):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    subprocess.run([SANITIZED_ANALYZER, "--color=never", "trace.bin"], cwd=work.path,
                   stdout=terminal, stderr=terminal, timeout=TIMEOUT, check=True)
    os.write(terminal, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    return text[:-1].decode()


@pytest.mark.parametrize("columns", [30, 60, 80, 160, None])
def test_the_text_report_fits(work, columns):
    write_named_trace(work, ("wide_\u6f22\u5b57_" * 30).encode())
    text = report_on_terminal(work, columns) if columns else output(work, "text")
    widths = [sum(1 + (unicodedata.east_asian_width(each) == "W") for each in line)
              for line in text.splitlines() if not line.startswith("  cprof report")]
    assert (columns or 100) - 2 <= max(widths) <= (columns or 100)
    assert re.search(r"100\.0% .*wide_", text)


def test_threads_are_merged_unless_asked_apart(work):
    trace = Trace()
    for name, time in (b"reader", 10), (b"", 20):
        thread = trace.thread(name=name)
        thread.call(thread.call(0, MAIN, counters(1, 0, time)), LEX, counters(1, time))
    trace.write(work)
    stack = named(MAIN), named(LEX)
    assert folded_stacks(output(work, "folded")) == {stack: 30}
    assert folded_stacks(output(work, "folded", "--per-thread")) == {
        ("reader (pid 100, tid 100)", *stack): 10, ("thread (pid 100, tid 101)", *stack): 20}
    assert len(svg_frames(output(work, "flamegraph", "--per-thread"))) == 7


def test_the_flame_graph_is_whole_without_its_script(work):
    compiler_trace().write(work)
    text = output(work, "flamegraph")
    assert not re.search(r"href|src=|url\(|@import", text)
    frames = {frame.find(f"{SVG}text").text: frame for frame in svg_frames(text)}
    root, parse = (frames[name].find(f"{SVG}rect") for name in ("all", named(PARSE)))
    assert float(parse.get("width")) == pytest.approx(0.6 * float(root.get("width")))
    assert "600 us (60.0%), self 200 us, 2 calls" in frames[named(PARSE)].find(f"{SVG}title").text


def test_the_flame_graph_keeps_the_widest_frames(work):
    tree_trace(30_000).write(work)
    text = output(work, "flamegraph")
    frames = svg_frames(text)
    assert 9000 < len(frames) <= 10_001 and "frames are left out" in text
    assert int(frames[0].get("data-total")) == work.profile().data["total_ns"]


def test_a_profile_with_no_time_still_draws(work):
    trace = Trace()
    trace.thread().call(0, MAIN, counters(1, -5))
    trace.write(work)
    assert len(svg_frames(output(work, "flamegraph"))) == 2  # by calls
    assert len(svg_frames(output(work, "flamegraph", "--metric=time"))) == 1
    assert "0.0%" in output(work, "text", "--metric=time")


def assert_only_text(text):
    assert not [each for each in text if unicodedata.category(each)[0] == "C" and each != "\n"]


def test_hostile_names_stay_text(work):
    write_named_trace(work, HOSTILE)
    for name in "text", "json", "csv", "folded", "flamegraph":
        done = work.analyze("--format", name, "trace.bin")
        assert_only_text(done.stdout + done.stderr)
        assert done.stderr.startswith(f"cprof-analyze: warning: {AS_TEXT} (pid 100) did not")

    data = work.profile().data
    (function,) = data["functions"]
    assert function["name"] == function["module"] == AS_JSON and function["file"].endswith(AS_JSON)
    assert data["processes"][0]["command"] == f"{AS_JSON} {AS_JSON}"
    assert data["threads"][0]["name"] == AS_JSON[11:27]

    (row,) = csv.DictReader(io.StringIO(output(work, "csv")))
    assert row["name"] == row["module"] == "'" + AS_TEXT and row["calls"] == "3"

    folded = output(work, "folded", "--per-thread")
    assert [len(stack) for stack in folded_stacks(folded)] == [2]
    assert "all (3,000 samples, 100%)" in flamegraph_pl_titles(work, folded)

    frames = svg_frames(output(work, "flamegraph", "--per-thread"))
    assert frames[2].find(f"{SVG}title").text.splitlines()[0] == AS_TEXT


def test_hostile_names_stay_text_in_errors(work):
    assert AS_TEXT in work.analyze(os.fsdecode(HOSTILE), status=1).stderr
    assert AS_TEXT in work.analyze("--format", os.fsdecode(HOSTILE), status=2).stderr
