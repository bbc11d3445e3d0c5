"""cprof-analyze pack: what a pack keeps, how packs merge, and what is refused."""
import json
import shutil
import zlib

import pytest

from support import pack_writer, comparable
from support.pack_writer import (COMPRESSED, ESSENTIAL, PADDING, STRINGS, TABLE, decode, encode,
                                 section, small_pack, table)
from support.fuzz_seeds import eventful_trace
from support import ANALYZER, TESTS
from support.trace_writer import FIRST, MAIN, START_UNIX_NS, compiler_trace, named

SOURCES = TESTS / "programs/analyzer/pack"
FORMATS = ["text", "json", "csv", "folded", "flamegraph", "callgrind", "speedscope", "dot", "pprof"]


def reports(work, *inputs):
    for name in FORMATS:
        work.run(ANALYZER, "--format", name, "--keep-arguments", "-o", "report", *inputs)
        data = (work.path / "report").read_bytes()
        yield name, comparable(data.decode()) if name == "text" else data


def packed(work, *inputs, output="all.cprof"):
    work.analyze("pack", "--keep-arguments", *inputs, "-o", output)
    return (work.path / output).read_bytes()


def record_runs(work, **settings):
    work.build(SOURCES / "first.c", SOURCES / "second.c", build="gcc -O0")
    (work.path / "runs").mkdir()
    for number, arguments in enumerate([[], ["other"], []]):
        work.run("./prog", *arguments, CPROF_OUTPUT=f"runs/{number}.bin", **settings)


def refusal(work, data):
    (work.path / "bad.cprof").write_bytes(data)
    done = work.analyze("bad.cprof", status=1)
    assert done.stdout == "" and "bad.cprof" in done.stderr
    return done.stderr


@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
def test_every_format_is_the_same_with_no_binary(work, timing):
    record_runs(work, CPROF_TIME=timing)
    assert work.profile("runs").data["timing"] == timing
    expected = dict(reports(work, "runs"))
    whole = packed(work, "runs")
    packed(work, "runs/1.bin", output="middle.cprof")
    packed(work, "runs/2.bin", "runs/0.bin", output="ends.cprof")
    assert packed(work, "middle.cprof", "ends.cprof", output="staged.cprof") == whole
    assert packed(work, "middle.cprof", "runs", output="mixed.cprof") == whole
    (work.path / "prog").unlink()
    shutil.rmtree(work.path / "runs")
    assert dict(reports(work, "all.cprof")) == expected
    helpers = [one["calls"] for one in work.profile("staged.cprof").functions
               if one["name"] == "helper"]
    assert sorted(helpers) == [8, 9]


def test_losses_and_warnings_are_kept(work):
    eventful_trace().write(work)
    packed(work, "trace.bin")
    assert dict(reports(work, "all.cprof")) == dict(reports(work, "trace.bin"))
    assert work.profile("all.cprof").data["complete"] is False


def test_a_process_counts_once_and_its_packed_names_win(work):
    record_runs(work)
    expected = work.profile("runs").data
    packed(work, "runs")
    shutil.copy(work.path / "all.cprof", work.path / "copy.cprof")
    (work.path / "prog").unlink()
    assert "cprof pack" in work.analyze("runs").stderr
    assert work.profile("runs", "all.cprof", "copy.cprof", "all.cprof").data == expected


def test_an_exec_is_seen_across_packs(work):
    compiler_trace(flags=FIRST).write(work, "before.bin")
    compiler_trace(start_unix_ns=START_UNIX_NS + 1).write(work, "after.bin")
    packed(work, "before.bin", output="before.cprof")
    assert "did not reach a normal exit" in work.analyze("before.cprof").stderr
    both = work.profile("before.cprof", "after.bin").data
    assert [one["ending"] for one in both["processes"]] == ["exec", "exit"]
    assert both["warnings"] == []


def test_a_trace_replaces_its_copy_from_while_it_ran(work):
    compiler_trace(image=7).write(work)
    pack = small_pack()
    pack["strings"].append(b"running")
    pack["processes"]["ending"] = [3]
    (work.path / "early.cprof").write_bytes(encode(pack))
    assert work.profile("early.cprof", "trace.bin").calls == work.profile("trace.bin").calls


def test_a_directory_gives_packs_only_if_it_has_no_traces(work):
    (work.path / "small.cprof").write_bytes(encode(small_pack()))
    assert work.profile(".").calls == {"main": 1, "lex": 5}
    compiler_trace().write(work)
    assert "main" not in work.profile(".").calls


def test_a_pack_can_grow_in_place_but_no_report_replaces_it(work):
    compiler_trace().write(work, "one.bin")
    compiler_trace(pid=200).write(work, "two.bin")
    packed(work, "one.bin")
    packed(work, "all.cprof", "two.bin")
    for command in [["one.bin"], ["diff", "one.bin", "two.bin"]]:
        done = work.analyze(*command, "--format", "json", "-o", "all.cprof", status=2)
        assert "will not be overwritten" in done.stderr
    assert "will not be overwritten" in work.analyze("pack", ".", "-o", "one.bin", status=2).stderr
    assert work.profile("all.cprof").calls[named(MAIN)] == 2


def test_the_documented_format_is_what_is_written(work):
    compiler_trace().write(work)
    pack = decode(packed(work, "trace.bin"))
    assert pack["values"] == {"time": [100_000, 200_000, 400_000, 250_000, 50_000],
                              "calls": [1, 2, 40, 1, 10]}
    specification = (TESTS.parent / "docs/pack-format.md").read_text()
    names = {name for title in pack if title != "strings" for name in [title, *pack[title]]}
    assert {name for name in names if f"`{name}`" not in specification} == set()


@pytest.mark.parametrize("fixture", sorted((TESTS / "packs").glob("*.cprof")), ids=lambda p: p.name)
def test_released_packs_are_still_read(work, fixture):
    def holds(actual, expected):
        if isinstance(expected, dict):
            return all(holds(actual[key], expected[key]) for key in expected)
        if isinstance(expected, list):
            return len(actual) == len(expected) and all(map(holds, actual, expected))
        return actual == expected

    assert holds(work.profile(fixture).data, json.loads(fixture.with_suffix(".json").read_text()))


def test_what_a_later_version_adds_is_skipped(work):
    pack = small_pack()
    pack["functions"]["colour"] = [1, 2]
    pack["values"]["joules"] = [3, 4]
    pack["planets"] = {"mass": [5]}
    (work.path / "later.cprof").write_bytes(encode(pack, section(99, b"anything")))
    profile = work.profile("later.cprof")
    assert profile["lex"]["self_ns"] == 700
    assert "'joules' in later.cprof is left out" in profile.data["warnings"][0]


def changed(title, **columns):
    pack = small_pack()
    pack[title] = pack.get(title, {}) | columns
    return encode(pack)


@pytest.mark.parametrize("data", [
    encode(small_pack(), version=2),
    encode(small_pack(), section(99, flags=ESSENTIAL)),
    encode(small_pack(), section(TABLE, table("planets", {"mass": [5]}), ESSENTIAL)),
    encode(small_pack(),
           section(TABLE, table("sites", {}, 1) + pack_writer.column("line", [1], 9))),
    changed("processes", timing=[0]),
], ids=["version", "section", "table", "encoding", "word"])
def test_a_newer_pack_asks_for_a_newer_analyzer(work, data):
    assert "Use a newer cprof-analyze" in refusal(work, data)


BOMB = zlib.compress(bytes(20 << 20))
FAULTS = {
    "does not come after its parent": changed("paths", parent=[1, 0]),
    "a function that does not exist": changed("paths", function=[0, 2]),
    "a callee that does not exist": changed("edges", callee=[0, -1]),
    "an impossible name": changed("functions", name=[0, 3]),
    "an impossible time": changed("values", time=[1, -1]),
    "an impossible call_doubt_ns": changed("threads", call_doubt_ns=[0x7ff8 << 48]),
    "one cell for each row": changed("edges", calls=[1]),
    "differ in number": changed("values", time=[1], calls=[1]),
    "after its parent's": changed("tallies", path=[1, 0]),
    "disagrees with its edges": changed("edges", calls=[1, 6]),
    "lack their marker": changed("profile", shortened=[0]),
    "has no process": encode({"strings": []}),
    "is repeated": encode(small_pack(), section(TABLE, table("threads", {"process": [0]}))),
    "has no end": encode(small_pack(), section(STRINGS, b"open")),
    "claims to hold more": encode(small_pack(), section(TABLE, table("sites", {}, 2**31))),
    "a pack of its size": encode(small_pack(), section(STRINGS, BOMB, COMPRESSED, 2**40)),
    "its stated size": encode(small_pack(), section(STRINGS, BOMB, COMPRESSED, 100)),
    "after the end": encode(small_pack()) * 2,
    "cut short": encode(small_pack())[:-24],
    "fails its checksum": encode(small_pack()).replace(b"lex", b"lux"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_pack_is_refused_with_the_reason(work, fault):
    assert fault in refusal(work, FAULTS[fault])


def test_a_pack_that_compresses_like_a_bomb_is_read_only_with_its_padding(work):
    pack = small_pack()
    pack["strings"].append(b"x" * 2**20)
    pack["modules"] = {"path": [3] * 100}
    (work.path / "large.cprof").write_bytes(encode(pack))
    data = packed(work, "large.cprof")
    (kind, padding), _ = list(pack_writer.sections(data))[-2:]
    assert kind == PADDING and work.profile("all.cprof").calls["lex"] == 5
    assert "claims to hold more" in refusal(work, data.replace(section(PADDING, padding), b""))
