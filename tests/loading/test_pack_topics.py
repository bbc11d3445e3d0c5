"""Percentiles, slow calls, holders and coverage: a pack gives what its traces gave."""
import re
import shutil

import pytest

from support import ANALYZER, TESTS
from support.fuzz_seeds import eventful_trace, measured_trace
from support.line_counts import build_counting, lcov
from support.pack_writer import decode, encode
from support.probes import CPROF
from support.rank_traces import rank_fields
from support.timeline_writer import compiler_timeline, eventful_timeline, requests, seed_traces
from support.timelines import rows
from support.trace_writer import START_UNIX_NS

DURATIONS = ["--view percentiles", "--view slowest", "--view slowest --function ."]
COVERAGE = ["--view uncalled --limit 0", "--format lcov"]
ONLY_FROM_TRACES = r"(?s)\n(Inside call 1,|A pack does not keep what ran inside).*"


def reports(work, commands, *inputs):
    runs = [work.analyze(*command.split(), *inputs) for command in commands]
    return [(re.sub(ONLY_FROM_TRACES, "", done.stdout), done.stderr) for done in runs]


def packed(work, *inputs, output="all.cprof"):
    work.analyze("pack", "--keep-arguments", *inputs, "-o", output)
    return (work.path / output).read_bytes()


def refusal(work, *arguments):
    done = work.analyze(*arguments, status=1)
    assert done.stdout == ""
    return " ".join(done.stderr.split())


@pytest.mark.parametrize("trace", seed_traces(), ids=["plain", "eventful", "with a minimum"])
def test_durations_with_gaps_and_open_calls(work, trace):
    trace.write(work)
    packed(work, "trace.bin")
    assert reports(work, DURATIONS, "all.cprof") == reports(work, DURATIONS, "trace.bin")


@pytest.mark.parametrize("option", ["", "--hide 0xa", "--process 101", "--sort self"])
def test_durations_of_several_processes_packed_in_stages(work, option):
    for number in range(3):
        durations = [100 + 7 * call + number for call in range(5)]
        requests(durations, pid=100 + number, start_unix_ns=START_UNIX_NS + number * 10**9).write(
            work, f"{number}.bin")
    whole = packed(work, "0.bin", "1.bin", "2.bin")
    packed(work, "0.bin", "1.bin", output="early.cprof")
    packed(work, "1.bin", "2.bin", output="late.cprof")
    commands = [f"{command} {option}" for command in DURATIONS]
    expected = reports(work, commands, "0.bin", "1.bin", "2.bin")
    assert reports(work, commands, "all.cprof") == expected
    assert reports(work, commands, "late.cprof", "early.cprof") == expected
    assert reports(work, commands, "late.cprof", "0.bin") == expected
    assert packed(work, "late.cprof", "0.bin", output="staged.cprof") == whole


def test_a_pack_lists_no_more_slow_calls_than_it_can_rank(work):
    requests(range(100, 150)).write(work)
    packed(work, "trace.bin")
    text = work.analyze("--view", "slowest", "--function", "0xb", "--limit", "0",
                        "all.cprof").stdout
    assert [row[0] for row in rows(text)[::2]] == [f"{ns} ns" for ns in range(149, 129, -1)]
    assert "30 more calls were no slower; a pack keeps no more." in text


def test_the_durations_of_many_ranks_are_pooled(work):
    names = [f"trace.{rank}.bin" for rank in range(40)]
    for rank, name in enumerate(names):
        requests([100 + rank, 200 + rank, 50], **rank_fields(rank, 40)).write(work, name)
    pack = decode(packed(work, *names))
    assert len(pack["durations"]["function"]) == 2 and len(pack["slow_calls"]["function"]) == 40
    packed(work, *names[:20], output="low.cprof")
    packed(work, *names[20:], output="high.cprof")
    for command in "--view percentiles", "--view slowest --function 0xb":
        expected = rows(work.analyze(*command.split(), *names).stdout)
        for inputs in ["all.cprof"], ["high.cprof", "low.cprof"]:
            assert rows(work.analyze(*command.split(), *inputs).stdout) == expected


@pytest.mark.parametrize("option", ["--focus 0xb", "--ignore 0xb", "--thread worker"])
def test_a_filter_on_stacks_or_threads_needs_the_traces(work, option):
    compiler_timeline().write(work)
    packed(work, "trace.bin")
    assert f"{option.split()[0]} needs the traces" in refusal(
        work, "--view", "percentiles", *option.split(), "all.cprof")


def test_damage_to_a_timeline_is_told_only_by_its_own_reports(work):
    trace = eventful_timeline()
    trace.chunk(b"\xff" * 64, number=20)
    trace.write(work)
    packed(work, "trace.bin")
    assert "damaged timeline" in work.analyze("--view", "percentiles", "all.cprof").stderr
    assert work.profile("all.cprof").data == work.profile("trace.bin").data


def test_holders_of_a_family(work, compiled):
    shutil.copy(compiled("leaks.c"), work.path / "prog")
    (work.path / "runs").mkdir()
    work.run(CPROF, "run", "--heap", "--output", "runs/0.bin", "./prog", "shapes")
    work.run(CPROF, "run", "--heap", "--output", "runs/1.bin", "./prog", "grandchildren", "1")
    commands = ["--view holders --limit 0"]
    expected = reports(work, commands, "runs")
    assert "kept_payload" in expected[0][0] and "[lost]" in expected[0][0]
    for number in 0, 1:
        packed(work, f"runs/{number}.bin", output=f"{number}.cprof")
    (work.path / "prog").unlink()
    assert reports(work, commands, "1.cprof", "0.cprof", "1.cprof") == expected


def count_lines_thrice(work):
    build_counting(work, "control.c")
    for number in range(3):
        work.run("./prog", CPROF_OUTPUT=f"{number}.bin", CPROF_TIME="none")


def test_coverage_adds_up_over_packs_and_needs_no_binary(work):
    count_lines_thrice(work)
    expected = reports(work, COVERAGE, "0.bin", "1.bin", "2.bin")
    once = lcov(work, "0.bin")[0]["control.c"].lines
    packed(work, "0.bin", "2.bin", output="ends.cprof")
    assert reports(work, COVERAGE, "ends.cprof", "1.bin", "2.bin") == expected
    packed(work, "ends.cprof", "1.bin", "ends.cprof")
    (work.path / "prog").unlink()
    assert reports(work, COVERAGE, "all.cprof") == expected
    assert any(once.values())
    assert lcov(work, "all.cprof")[0]["control.c"].lines == {
        line: 3 * count for line, count in once.items()}


def test_coverage_of_packs_that_overlap_is_refused(work):
    count_lines_thrice(work)
    packed(work, "0.bin", "1.bin", output="early.cprof")
    packed(work, "1.bin", "2.bin", output="late.cprof")
    assert "cannot be added up" in refusal(work, "--format", "lcov", "early.cprof", "late.cprof")
    done = work.analyze("pack", "early.cprof", "late.cprof", "-o", "all.cprof")
    assert "may not serve" in done.stderr and not work.profile("all.cprof").data["warnings"]
    assert "without the tables" in refusal(work, "--view", "uncalled", "all.cprof")
    assert work.profile("all.cprof").calls["main"] == 3


def test_a_pack_that_another_holds_whole_adds_nothing(work):
    count_lines_thrice(work)
    packed(work, "0.bin", "1.bin")
    for name in "a.cprof", "z.cprof":
        packed(work, "0.bin", output=name)
        assert reports(work, COVERAGE, name, "all.cprof") == reports(work, COVERAGE, "all.cprof")


def test_a_run_that_was_packed_without_its_binary_may_have_called_anything(work):
    count_lines_thrice(work)
    packed(work, "0.bin", output="with.cprof")
    assert lcov(work, "with.cprof")[0]["control.c"].functions["unused"] == 0
    (work.path / "prog").unlink()
    packed(work, "1.bin", output="without.cprof")
    record = lcov(work, "with.cprof", "without.cprof")[0]["control.c"]
    assert "unused" not in record.functions and record.lines and all(record.lines.values())


def test_one_packs_doubts_hold_for_the_code_of_another(work):
    count_lines_thrice(work)
    packed(work, "0.bin")
    assert "1 never, 0 unknown" in work.analyze("--view", "uncalled", "all.cprof").stdout
    eventful_trace().write(work)
    packed(work, "trace.bin", output="lossy.cprof")
    assert "0 never, 1 unknown" in work.analyze("--view", "uncalled", "all.cprof",
                                                "lossy.cprof").stdout


def test_packing_many_timelines_needs_few_descriptors(work):
    for pid in range(100, 200):
        compiler_timeline(pid=pid).write(work, f"{pid}.bin")
    work.run("sh", "-c", 'ulimit -n 32; exec "$@"', "sh", ANALYZER, "pack", ".", "-o", "all.cprof")
    assert "Timeline  600 calls." in work.analyze("--view", "percentiles", "all.cprof").stdout


@pytest.mark.parametrize("command", DURATIONS + COVERAGE + ["--view holders"])
def test_a_pack_without_the_tables_is_not_taken_for_an_empty_one(work, command):
    assert "version-1-cycles.cprof is a pack without the tables" in refusal(
        work, *command.split(), TESTS / "packs/version-1-cycles.cprof")


@pytest.mark.parametrize("distances", [[1, 0, 0, 0, 0], [0, 0, 0, 0, 5]])
def test_a_holder_below_no_row_is_refused(work, distances):
    measured_trace().write(work)
    pack = decode(packed(work, "trace.bin"))
    assert len(pack["holders"]["rows_below_parent"]) == len(distances)
    pack["holders"]["rows_below_parent"] = distances
    (work.path / "bad.cprof").write_bytes(encode(pack))
    assert "a holder's parent makes no sense" in refusal(work, "--view", "holders", "bad.cprof")


def test_the_pinned_pack(work):
    pack = TESTS / "packs/version-1-topics.cprof"

    def view(*options):
        return work.analyze("--view", *options, pack).stdout

    assert rows(view("percentiles"))[1] == [
        "30", "~18 ns", "~29 ns", "239 ns", "20.1 ms", "20.1 ms", "serve", "app.c:8"]
    assert rows(view("slowest", "--function", "serve"))[:3] == [
        ["20.1 ms", "~29 ns", "0.000724555", "serve", "app 14697"], ["from main"],
        ["73.6 us", "~29 ns", "0.000614840", "serve", "app 14697"]]
    assert rows(view("holders")) == [["300 B", "100.0%", "kept", "app"],
                                     ["300 B", "100.0%", "300 B", "3", "serve < main", "app.c:13"]]
    assert view("uncalled").endswith("app.c: 1 of 3\n     16  unused\n")
    (record,) = lcov(work, pack)[0].values()
    assert record.functions == {"serve": 30, "unused": 0, "main": 1}
    assert [record.lines[line] for line in (11, 13, 18, 23)] == [1, 3, 0, 31]
