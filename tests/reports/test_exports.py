"""Each export, through the tool that it is for, against the analyzer's own figures."""
import gzip
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.browsers import run_in_chromium
from support.exports import SHAPES, line_of, record_shapes, write_comparison
from support.hostile_names import AS_TEXT, HOSTILE, write_named_trace
from support.readers import SVG, annotate, callgrind_rows, pprof_top, speedscope_rows, svg_frames
from support import Workspace
from support.trace_writer import (EMIT, LEX, MAIN, PARSE, Trace, compiler_trace, counters, named,
                                  tree_trace)

MEASUREMENTS = [("cycles", "time"), ("cycles", "calls"), ("samples", "time"), ("none", "calls"),
                ("faults", "events"), ("cycles", "cpu"), ("samples", "cpu")]


class Recording(Workspace):
    """A run of shapes.cc, to be exported by one metric."""

    def export(self, name, *options):
        self.analyze("trace.bin", "--metric", self.metric, "-o", name, *options)
        return self.path / name

    def figures(self):
        """Self values and totals by name, from the folded stacks."""
        selves, totals = Counter(), Counter()
        for line in self.export("stacks.folded").read_text().splitlines():
            stack, value = line.rsplit(" ", 1)
            names = [base_name(name) for name in stack.split(";")]
            selves[names[-1]] += int(value)
            totals.update(dict.fromkeys(names, int(value)))
        if self.metric == "time":
            assert sum(selves.values()) == self.profile().data["total_ns"]
        assert totals["main"] > 0
        return selves, totals


def base_name(label):
    return re.sub(r"<.*>| \(.*", "", label)


@pytest.fixture(scope="module", params=MEASUREMENTS, ids="-".join)
def recording(request, tmp_path_factory):
    work = Recording(tmp_path_factory.mktemp("recording"))
    work.mode, work.metric = request.param
    record_shapes(work, work.mode)
    return work


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    work = Recording(tmp_path_factory.mktemp("timed"))
    work.metric = "time"
    record_shapes(work)
    return work


def assert_agrees(recording, rows):
    """`rows` maps a tool's names to (self, total). One spin calls the other, so theirs overlap."""
    selves, totals = recording.figures()
    found_selves, found_totals = Counter(), Counter()
    for label, (self_value, total) in rows.items():
        found_selves[base_name(label)] += self_value
        found_totals[base_name(label)] += total
    del totals["spin"], found_totals["spin"]
    assert (+found_selves, +found_totals) == (+selves, +totals)


def reported_times(work):
    return sorted((each["self_ns"], each["total_ns"]) for each in work.profile().functions
                  if each["total_ns"])


def test_pprof_agrees(recording):
    """A sample may fall in a function that libc has inlined, which the report does not show."""
    assert_agrees(recording, pprof_top(recording, recording.export("out.pb.gz"), "-noinlines"))


def test_pprof_has_lines_threads_and_every_metric(timed):
    file = timed.export("out.pprof")
    assert gzip.decompress(file.read_bytes())
    assert sorted(pprof_top(timed, file).values()) == reported_times(timed)
    by_line = pprof_top(timed, file, "-lines")
    assert by_line[f"main {SHAPES}:{line_of('main calls descend')}"][1] > 0
    helper = pprof_top(timed, file, "-tagfocus=thread=helper", "-sample_index=calls")
    assert helper["descend"] == (3, 6) and "main" not in helper


def test_pprof_has_sampled_lines(work):
    record_shapes(work, "samples")
    work.analyze("trace.bin", "-o", "out.pprof")
    rows = pprof_top(work, "out.pprof", "-lines")
    hottest = max(rows, key=lambda name: rows[name][0])
    assert int(hottest.rsplit(":", 1)[1]) in (line_of("round < rounds"), line_of("sink += round"))


def test_callgrind_agrees(recording):
    file = recording.export("callgrind.out.1")
    assert re.search(rf"^Events recorded: +{recording.metric}\b", annotate(recording, file), re.M)
    assert_agrees(recording, callgrind_rows(recording, file, recording.metric))


def test_callgrind_has_call_sites(timed):
    file = timed.export("out.callgrind")
    assert sorted(callgrind_rows(timed, file).values()) == reported_times(timed)
    text = annotate(timed, file, "--auto=yes")
    assert re.search(r"// main calls descend\n.*=> \S+:descend \(1x\)", text)
    assert re.search(r"// descend calls spin\n.*=> \S+:spin\(\w+\) \(13x\)", text)
    assert re.search(r"descend\(depth - 1\);\n( +0){4} +=> \S+:descend \(11x\)", text)


def test_functions_that_recur_on_a_path_count_once(work):
    tree_trace(600, functions=12).write(work)
    work.analyze("trace.bin", "-o", "out.callgrind")
    work.analyze("trace.bin", "-o", "out.pprof")
    assert sorted(callgrind_rows(work, "out.callgrind").values()) == reported_times(work)
    assert sorted(pprof_top(work, "out.pprof").values()) == reported_times(work)


def test_speedscope_agrees(recording):
    for options, count in ((), 1), (("--per-thread",), 2):
        document = json.loads(recording.export("out.speedscope.json", *options).read_text())
        assert len(document["profiles"]) == count
        assert_agrees(recording, speedscope_rows(document))


def test_speedscope_opens_in_its_viewer(work):
    compiler_trace().write(work)
    work.analyze("trace.bin", "-o", "time.speedscope")
    work.analyze("trace.bin", "-o", "calls.speedscope", "--metric", "calls", "--per-thread")
    run_in_chromium(work, "speedscope.mjs", "time.speedscope", "calls.speedscope")


def drawn_by_dot(work, file):
    """The lines of text in each node, and in each edge by the first lines of its ends."""
    done = work.run("dot", "-Tsvg", file)
    assert not done.stderr
    groups = {group.find(f"{SVG}title").text: [each.text for each in group.findall(f"{SVG}text")]
              for group in ElementTree.fromstring(done.stdout).findall(f".//{SVG}g/{SVG}g")}
    nodes = {lines[0]: lines[1:] for key, lines in groups.items() if "->" not in key}
    edges = {tuple(groups[end][0] for end in key.split("->")): [line.strip() for line in lines]
             for key, lines in groups.items() if "->" in key}
    return nodes, edges


def test_dot_agrees(recording):
    nodes, edges = drawn_by_dot(recording, recording.export("out.gv"))
    selves, totals = recording.figures()
    for name in "main", "descend", "ping", "pong":
        assert nodes[name][1].endswith(f"({100 * totals[name] / sum(selves.values()):.1f}%)")
    assert edges["descend", "descend"][1] == "11 calls" and edges["pong", "ping"][1] == "4 calls"


def test_dot_keeps_the_heaviest_functions(work):
    compiler_trace().write(work)
    work.analyze("trace.bin", "-o", "out.dot", "--limit", "3")
    nodes, edges = drawn_by_dot(work, "out.dot")
    assert nodes[named(LEX)] == ["self 450 us (45.0%)", "total 450 us (45.0%)", "50 calls"]
    assert edges == {(named(MAIN), named(PARSE)): ["600 us", "2 calls"],
                     (named(PARSE), named(LEX)): ["400 us", "40 calls"]}


def test_the_flame_graph_follows_the_metric(recording):
    text = recording.export("out.svg").read_text()
    root = svg_frames(text)[0]
    assert int(root.get("data-total")) == sum(recording.figures()[0].values())
    assert bool(re.search(r"\d [mun]?s ", root.find(f"{SVG}title").text)) == (
        recording.metric in ("time", "cpu"))
    assert ", 0 calls" not in text


def test_the_differential_flame_graph(work):
    write_comparison(work)
    work.analyze("diff", "old", "new", "-o", "diff.svg")
    frames = {frame.get("data-label"): frame
              for frame in svg_frames((work.path / "diff.svg").read_text())}
    fills = {name: frame.find(f"{SVG}rect").get("fill") for name, frame in frames.items()}
    assert fills[named(LEX)].startswith("hsl(4,") and fills[named(0xe)] == "hsl(4,88%,66%)"
    assert fills[named(EMIT)] == "hsl(214,88%,66%)"
    assert "400 us to 800 us (+100%), a real change; calls 40 to 80" in (
        frames[named(LEX)].find(f"{SVG}title").text)

    work.analyze("diff", "old", "old", "-o", "same.svg")
    assert "hsl(" not in (work.path / "same.svg").read_text()


def test_names_are_shortened_and_told_apart(timed):
    def names(*options):
        document = json.loads(timed.export("out.speedscope", *options).read_text())
        return {frame["name"] for frame in document["shared"]["frames"]}

    expected = {"spin(int)", "spin(double)", "Pages<char>::touch", "Pages<long>::touch"}
    assert names() >= expected and names("--full-names") >= expected


def test_hostile_names_stay_text(work):
    write_named_trace(work, HOSTILE)
    for name in "out.pprof", "out.callgrind", "out.speedscope", "out.dot":
        work.analyze("trace.bin", "-o", name, "--full-names")
    assert pprof_top(work, "out.pprof") == {AS_TEXT: (3000, 3000)}
    assert f":{AS_TEXT} [" in annotate(work, "out.callgrind")
    assert speedscope_rows(json.loads((work.path / "out.speedscope").read_text())) == {
        AS_TEXT: (3000, 3000)}
    assert list(drawn_by_dot(work, "out.dot")[0]) == [AS_TEXT]


def test_a_profile_with_no_time_is_still_read(work):
    trace = Trace()
    trace.thread().call(0, MAIN, counters(1, -5))
    trace.write(work)
    for name in "out.pprof", "out.callgrind", "out.speedscope", "out.dot":
        work.analyze("trace.bin", "--metric=time", "-o", name)
    assert pprof_top(work, "out.pprof", "-sample_index=calls") == {named(MAIN): (1, 1)}
    assert callgrind_rows(work, "out.callgrind", "calls") == {named(MAIN): (1, 1)}
    assert speedscope_rows(json.loads((work.path / "out.speedscope").read_text())) == {}
    assert list(drawn_by_dot(work, "out.dot")[0]) == [named(MAIN)]
