"""A comparison leads to the user's own line, and tells what is new from what samples missed."""
import csv
import re

import pytest

from support import PREFIX
from support.comparisons import SOURCES, compare, line_of, record_both, two_builds
from support.pack_writer import decode, encode

MS = 10**6
SAMPLED = {"samples": ("cprof-cc", "--time=samples"), "light": ("cprof-cc", "--light"),
           "no hooks": ("gcc",)}


def origin_of(function, key="called_from"):
    return function[key]["name"], function[key]["line"], function[key]["side"]


def record_library_work(work, tmp_path_factory, mode, change):
    compiler, *options = SAMPLED[mode]
    record_both(work, two_builds(tmp_path_factory, "library_work.c", compiler), change, *options)


@pytest.mark.parametrize("mode", SAMPLED)
def test_an_added_call_of_a_library(work, tmp_path_factory, mode):
    record_library_work(work, tmp_path_factory, mode, "convert")
    line = line_of("library_work.c", "converts")
    data = compare(work)
    caused = [one for one in data["functions"] if one["called_from"]]
    cause = caused[0]
    assert cause == data["functions"][0] and "strtod" in cause["name"]
    assert (cause["presence"], origin_of(cause)) == ("new", ("convert", line, "new"))
    assert sum(one["cause"] for one in data["functions"]) == pytest.approx(
        data["total"]["change"], abs=len(data["functions"]))
    assert not [one for one in data["functions"] if one["presence"] == "vanished"]

    text = work.analyze("diff", "old.bin", "new.bin").stdout
    assert re.search(rf"strtod.*\n +from convert +library_work.c:{line}\n", text)
    row = next(csv.DictReader(work.analyze("diff", "old.bin", "new.bin", "--format=csv")
                              .stdout.splitlines()))
    assert (row["cause_function"], row["cause_line"]) == ("convert", str(line))

    removed = compare(work, sides=("new.bin", "old.bin"))["functions"][0]
    assert (removed["presence"], origin_of(removed)) == ("vanished", ("convert", line, "old"))
    assert f" old library_work.c:{line}\n" in work.analyze("diff", "new.bin", "old.bin").stdout


@pytest.mark.parametrize("mode", SAMPLED)
def test_a_call_of_a_library_that_got_slower(work, tmp_path_factory, mode):
    record_library_work(work, tmp_path_factory, mode, "widen")
    cause = compare(work)["functions"][0]
    assert "snprintf" in cause["name"] and cause["presence"] == "both"
    assert origin_of(cause) == ("pad", line_of("library_work.c", "pads"), "new")
    assert cause["counted"] == (mode == "light")
    if mode == "samples":
        assert re.search(r"% +- +\w*snprintf", work.analyze("diff", "old.bin", "new.bin").stdout)


def write_pack(work, name, stacks, sampled):
    """`stacks` is {"main a:12 b:20": (calls, milliseconds)}, with the line of each call.

    A sample is worth a millisecond. Names that start with "lib" are in a system header.
    """
    frames = {stack: stack.split()[-1].partition(":") for stack in stacks}
    names = sorted({name for name, _, _ in frames.values()})
    strings = [*names, "/src/app.c", "/usr/include/lib.h", "light", "cycles", "perf"]
    paths, rows = list(stacks), list(range(len(stacks)))
    parents = [paths.index(path.rpartition(" ")[0]) if " " in path else -1 for path in paths]
    calls, times = zip(*stacks.values())
    ids = list(range(len(names)))

    def file_of(name):
        return len(names) + name.startswith("lib")

    (work.path / name).write_bytes(encode({
        "strings": [string.encode() for string in strings],
        "processes": {"timing": [strings.index("light" if sampled else "cycles")],
                      "lacks_hooks": [int(sampled)]},
        "threads": {"process": [0], "samples": [sampled * sum(times)],
                    "sampled_weight": [sampled * sum(times) * MS]},
        "functions": {"name": ids, "symbol": ids, "signature": ids, "line": [1] * len(ids),
                      "file": [*map(file_of, names)], "is_uncounted": [int(sampled)] * len(ids)},
        "sites": {"file": [file_of(frames[paths[parent]][0]) for parent in parents],
                  "line": [int(frames[path][2] or 1) for path in paths]},
        "paths": {"parent": parents, "site": rows,
                  "function": [names.index(frames[path][0]) for path in paths]},
        "tallies": {"thread": [0] * len(rows), "path": rows},
        "values": {"calls": list(calls), "time": [time * MS for time in times]},
        "edges": {"thread": [0] * len(rows), "caller": parents, "callee": rows, "site": rows,
                  "calls": list(calls)}}))


def compare_stacks(work, old, new, sampled=False):
    for name, stacks in [("old.bin", old), ("new.bin", new)]:
        if sampled:
            stacks = {stack: (0, samples) for stack, samples in stacks.items()}
        write_pack(work, name, {"main": (int(not sampled), 0)} | stacks, sampled)
    return compare(work)["functions"]


def test_sampling_luck_is_neither_new_nor_vanished(work):
    """libwrite grows fiftyfold, and so samples come to find what it has always called."""
    functions = compare_stacks(
        work,
        {"main work:2": 200, "main libwrite:3": 10, "main libopen:4": 3, "main removed:5": 60},
        {"main work:2": 200, "main libwrite:3": 440, "main libwrite:3 liblock:9": 60,
         "main libclose:4": 4, "main added:5": 60}, sampled=True)
    assert {one["name"]: one["presence"] for one in functions if one["presence"] != "both"} == {
        "added": "new", "removed": "vanished"}
    assert (functions[0]["name"], functions[0]["cause"]) == ("libwrite", 490 * MS)
    text = work.analyze("diff", "old.bin", "new.bin", "--limit=0").stdout
    assert "\nAdded     added\nVanished  removed\n" in text
    assert len(re.findall(r"  (new|vanished)  ", text)) == 2
    assert re.search(r"~from 0 +libclose", text)


@pytest.mark.parametrize("old, new, line, side", [
    ({10: (100, 400)}, {10: (100, 430), 12: (1000, 20)}, 12, "new"),
    ({10: (100, 400)}, {10: (30, 20), 11: (100, 430)}, 10, "new"),
    ({10: (10, 10), 20: (100, 100)}, {13: (101, 101), 23: (100, 105)}, 13, "new"),
    ({10: (50, 400), 12: (70, 20)}, {14: (50, 380)}, 12, "old"),
    ({10: (50, 400), 12: (70, 70)}, {14: (50, 380), 16: (20, 20)}, 16, "new"),
], ids=["appended", "inserted", "moved", "removed", "fewer"])
def test_the_line_whose_calls_changed(work, old, new, line, side):
    sides = [{f"main work:{at}": figures for at, figures in each.items()} for each in (old, new)]
    assert origin_of(compare_stacks(work, *sides)[0]) == ("main", line, side)


def test_a_callback_is_led_to_from_the_call_of_the_library(work):
    sides = [{"main libsort:7": (1, 1), "main libsort:7 libstep:30": (1, 1),
              "main libsort:7 libstep:30 order:40": (calls, calls)} for calls in (10, 90)]
    cause = compare_stacks(work, *sides)[0]
    assert (cause["name"], origin_of(cause)) == ("order", ("main", 7, "new"))


def test_with_one_run_added_calls_come_before_a_slight_change_in_time(work):
    functions = compare_stacks(
        work, {"main large:2": (1, 1000), "main slowed:3": (1, 100)},
        {"main large:2": (1, 1040), "main slowed:3": (1, 200), "main added:4": (500, 20)})
    assert [one["name"] for one in functions[:3]] == ["slowed", "added", "large"]
    assert "cprof run --light" in work.analyze("diff", "old.bin", "new.bin", COLUMNS=300).stdout


@pytest.fixture
def containers(tmp_path_factory):
    return two_builds(tmp_path_factory, "containers.cc", "cprof-c++")


def first_cause(work, *options, **sides):
    return compare(work, "--metric=calls", *options, **sides)["functions"][0]


def test_a_copy_is_on_the_users_line_with_any_filter_and_in_packs(work, containers):
    record_both(work, containers, "copy")
    copies, asks = (line_of("containers.cc", text) for text in ("copies", "asks for a copy"))
    for side in ("old", "new"):
        work.analyze("pack", f"{side}.bin", "-o", f"{side}.cprof")
    for sides in [("old.bin", "new.bin"), ("old.cprof", "new.cprof")]:
        for options, origin in [([], ("look_up", copies)),
                                (["--hide=count_in_copy"], ("look_up", asks)),
                                (["--inlines"], ("look_up", asks))]:
            assert origin_of(first_cause(work, *options, sides=sides))[:2] == origin, options


def test_a_hidden_library_leaves_its_time_on_the_users_line(work):
    sides = [{"main libcopy:7": (10, 10), "main libcopy:9": (calls, calls)} for calls in (10, 90)]
    compare_stacks(work, *sides)
    cause = compare(work, "--hide=^lib")["functions"][0]
    assert origin_of(cause, "changed_at") == ("main", 9, "new")


def test_a_baseline_without_chains(work, containers):
    """Packs once had only each chain's innermost line, and so one site for all the copies."""
    record_both(work, containers, "copy")
    work.analyze("pack", "old.bin", "-o", "old.cprof")
    pack = decode((work.path / "old.cprof").read_bytes())
    sites = pack["sites"]
    for column in ("file", "line"):
        sites[column] = [inner if inlining >= 0 else outer for outer, inner, inlining in
                         zip(sites[column], sites.pop(f"innermost_{column}"), sites["inlining"])]
    del sites["inlining"], pack["inlinings"], pack["inlined_functions"]
    (work.path / "old.cprof").write_bytes(encode(pack))
    for options in [[], ["--inlines"]]:
        data = compare(work, "--metric=calls", *options, sides=("old.cprof", "new.bin"))
        assert origin_of(data["functions"][0])[1] == line_of("containers.cc", "copies")
        assert {one["presence"] for one in data["functions"]} == {"both"}
        assert any("no inlined calls" in each for each in data["warnings"]) == bool(options)


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_growth_deep_in_a_library(work, tmp_path_factory, flags):
    record_both(work, two_builds(tmp_path_factory, "containers.cc", "cprof-c++", *flags), "sort")
    assert origin_of(first_cause(work))[:2] == ("arrange", line_of("containers.cc", "sorts"))


def test_the_line_of_a_change_in_a_functions_own_code(work, containers):
    record_both(work, containers, "allocate", "--heap")
    line = line_of("containers.cc", "allocates")
    cause = compare(work, "--metric=alloc_count")["functions"][0]
    assert (cause["cause"], origin_of(cause, "changed_at")) == (30, ("label", line, "new"))
    text = work.analyze("diff", "old.bin", "new.bin", "--metric=alloc_count").stdout
    assert re.search(rf"\n +in label +containers.cc:{line}\n", text)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_match_though_one_is_put_before_them(work, compiler):
    for side in ("old", "new"):
        work.run(PREFIX / "bin/cprof-c++", "-O2", "-pthread", f"-D{side.upper()}",
                 SOURCES / "lambdas.cc", "-o", side, CPROF_CXX=compiler)
    record_both(work, work.path, "")
    calls = {one["line"]: (one["calls"]["old"], one["calls"]["new"])
             for one in compare(work)["functions"] if "[std::" in one["name"]}
    assert calls == {line_of("lambdas.cc", comment): counts for comment, counts in [
        ("first", (100, 100)), ("inserted", (0, 7)), ("second", (200, 200)), ("third", (300, 300)),
        ("thread", (1, 1))]}
    assert not re.search("Signature|Vanished", work.analyze("diff", "old.bin", "new.bin").stdout)
