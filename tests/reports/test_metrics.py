"""Each of the probes' metrics through each report; and regions, marks and generated code."""
import csv
import json
import re

import pytest

from support.browsers import check_in_browsers
from support.probed_trace import LEX_STACK, SCRIPT_STACK, VALUES, probed_trace
from support.readers import callgrind_rows, pprof_top, speedscope_rows, svg_frames
from support import Workspace
from support.trace_writer import LEX, MAIN, compiler_trace, named

each_metric = pytest.mark.parametrize("metric", VALUES)
one_of_each_unit = pytest.mark.parametrize("metric, lex, whole", [
    ("alloc_bytes", "3.91 KiB", "4.49 KiB"), ("lock_wait_ns", "7.00 us", "7.80 us"),
    ("throws", "5", "12")])


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("probed"))
    probed_trace().write(work)
    probed_trace(2).write(work, "doubled.bin")
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "kept.cprof")
    return work


def report(work, metric, *options):
    return work.analyze("--metric", metric, "trace.bin", *options).stdout


def expected_rows(metric):
    """(self, total) by name."""
    lex, script = VALUES[metric]
    rows = {name: (0, lex + script) for name in LEX_STACK[:2]}
    return rows | {LEX_STACK[2]: (0, lex), LEX_STACK[3]: (lex, lex),
                   SCRIPT_STACK[2]: (script, script)}


def with_totals(rows):
    return {name: values for name, values in rows.items() if values[1]}


def test_json_csv_and_a_pack_have_every_metric(probed):
    profile = probed.profile()
    table = list(csv.DictReader(report(probed, "time", "--format", "csv").splitlines()))
    assert probed.profile("kept.cprof").data == profile.data
    for metric, values in VALUES.items():
        for functions in (profile.functions, table):
            assert with_totals({each["name"]: (int(each[metric]), int(each["total_" + metric]))
                                for each in functions}) == expected_rows(metric)
        assert profile.data[metric] == profile.data["threads"][0][metric] == sum(values)


@each_metric
def test_the_exports(probed, metric):
    stacks = dict(line.rsplit(" ", 1) for line in
                  report(probed, metric, "--format", "folded").splitlines())
    assert stacks == {";".join(stack): str(value)
                      for stack, value in zip((LEX_STACK, SCRIPT_STACK), VALUES[metric])}
    document = json.loads(report(probed, metric, "--format", "speedscope"))
    assert speedscope_rows(document) == expected_rows(metric)
    assert document["profiles"][0]["unit"] == {"bytes": "bytes", "ns": "nanoseconds"}.get(
        metric.rsplit("_", 1)[-1], "none")
    report(probed, metric, "-o", "out.callgrind")
    assert callgrind_rows(probed, "out.callgrind", metric) == expected_rows(metric)


@one_of_each_unit
def test_pprof_and_the_drawings(probed, metric, lex, whole):
    report(probed, metric, "-o", "out.pprof")
    unit = "-unit=B" if "bytes" in metric else "-unit=ns"
    assert with_totals(pprof_top(probed, "out.pprof", unit)) == expected_rows(metric)
    drawing = report(probed, metric, "--format", "flamegraph")
    titles = [frame[0].text for frame in svg_frames(drawing)]
    assert any(title.startswith(named(LEX)) and f"{lex} " in title for title in titles), titles
    report(probed, metric, "-o", "out.dot")
    assert re.search(rf"\b{whole}\b", probed.run("dot", "-Tplain", "out.dot").stdout)


@one_of_each_unit
def test_the_views(probed, metric, lex, whole):
    for view in ("functions", "tree", "bottom-up", "callers"):
        text = report(probed, metric, "--view", view)
        assert re.search(rf"^ *{lex} +[\d.]+% .*{re.escape(named(LEX))}", text, re.M), text
    for view in ("threads", "processes"):
        assert re.search(rf"\b{whole} +100\.0%", report(probed, metric, "--view", view))
    for view in ("modules", "files"):
        assert re.search(rf"\b{lex} +[\d.]+% +{whole} ", report(probed, metric, "--view", view))


@each_metric
def test_a_comparison_and_its_gates(probed, metric):
    rise = VALUES[metric][0]
    unit = "ns" if metric.endswith("_ns") else ""

    def compare(limit, status):
        return probed.analyze("diff", "kept.cprof", "doubled.bin", "--format", "json", "--metric",
                              metric, "--fail-if", f"request:{metric}>{limit}{unit}", "--fail-if",
                              f"script.js:f:self_{metric}>0", status=status).stdout

    changes = json.loads(compare(rise, 0))
    assert (changes["total"]["change"], changes["functions"][0]["name"]) == (rise, named(LEX))
    assert [gate["failed"] for gate in json.loads(compare(rise - 1, 3))["gates"]] == [True, False]


@one_of_each_unit
def test_each_format_of_a_comparison(probed, metric, lex, whole):
    for name, change in (("text", f"+{lex}"), ("flamegraph", f"\n{lex} to "),
                         ("csv", f",{VALUES[metric][0]},")):
        assert change in probed.analyze("diff", "trace.bin", "doubled.bin", "--metric", metric,
                                        "--format", name).stdout


def test_the_page(probed):
    report(probed, "alloc_bytes", "-o", "page.html")
    check_in_browsers(probed.path / "page.html", "page.probes", values=VALUES)


def test_a_metric_that_was_not_recorded(probed, work):
    compiler_trace().write(work)
    done = work.analyze("--metric", "live_bytes", "trace.bin", status=1)
    assert "cprof run --heap" in done.stderr
    done = work.analyze("diff", "trace.bin", probed.path / "trace.bin", "--fail-if", "throws>0",
                        status=1)
    assert "throws" in done.stderr


def test_what_the_program_named(probed):
    profile = probed.profile()
    assert [profile[name]["kind"] for name in SCRIPT_STACK] == ["native", "region", "generated"]
    assert profile.edges[named(MAIN), "request"] == 2
    assert profile.data["threads"][0]["name"] == "the acceptor of requests"
    assert profile.data["marks"] == [{"name": "ready", "process": 0, "count": 3}]
    assert profile.data["counters"] == [
        {"name": "queue", "process": 0, "count": 9, "last": 4, "min": -1, "max": 12}]
    text = report(probed, "time", "--view", "marks")
    assert re.search(r"3 +ready", text) and re.search(r"9 +4 +-1 +12 +queue", text)
    text = report(probed, "time")
    assert re.search(r"request +region", text) and re.search(r"script\.js:f +generated code", text)


def test_locks_by_object(probed):
    locks = {lock["type"]: lock for lock in probed.profile().data["locks"]}
    assert {name: (lock["waits"], lock["wait_ns"]) for name, lock in locks.items()} == {
        "mutex": (6, 7000), "rwlock": (2, 800), "condition": (5, 9300)}
    assert "to read, in script.js:f < request" in report(probed, "time", "--view", "locks")
