"""Different functions never look alike or merge: programs/names/twins.cc in every report.

Each of its twins is called a number of times, over 100, that no other is.
"""
import csv
import io
import json
import re
from collections import Counter

import pytest

from support import TESTS, Workspace
from support.browsers import check_in_browsers, check_page
from support.builds import made_once
from support.readers import callgrind_column, pprof, svg_frames

PROGRAMS = TESTS / "programs/names"
FIND = "warehouse::InventoryOfEverything<{}>::find_matching_entries"
LABELS = {
    101: "init (other/twins.cc:4) (libother.so)", 102: "init (other/twins.cc:4) (prog)",
    104: "init (names/twins.cc:4)",
    106: "add(int)", 107: "add(double)", 108: "add(warehouse::List<warehouse::Row, ..> const&)",
    110: FIND.format("int, warehouse::Row"), 113: FIND.format("long, .."),
    111: FIND.format("int, warehouse::List<warehouse::Row, ..>"),
    118: "one::tagged[abi:new]", 119: "one::tagged",
    120: "File::size()", 121: "File::size() const",
    124: "File::~File (deleting)", 125: "File::~File",
    126: "Middle::Middle", 127: "Middle::Middle (base)"}
TWINS = 29  # with the constructors of File and Leaf


def record(work, build):
    other = PROGRAMS / "other/twins.cc"
    work.build(other, "-shared", "-fPIC", "-DLIBRARY", build=build, output="libother.so")
    work.record(work.build("names/twins.cc", other, "./libother.so", build=build),
                CPROF_TIMELINE=1)
    work.analyze("pack", "trace.bin", "-o", "twins.pack")


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return Workspace(made_once(tmp_path_factory, "twins", lambda work: record(work, "gcc -O0")))


def called_twins(work, *arguments):
    functions = work.profile(*arguments).functions
    return {each["label"]: each["calls"] for each in functions if each["calls"] > 100}


def check_labels(calls):
    assert len(calls) == TWINS
    assert {label: calls.get(label) for label in LABELS.values()} == {
        label: count for count, label in LABELS.items()}


def test_labels_say_what_differs(twins):
    check_labels(called_twins(twins))
    check_labels(called_twins(twins, "twins.pack"))
    assert called_twins(twins, "trace.bin", "--inlines") == called_twins(twins)


def test_labels_of_a_clang_build(work):
    record(work, "clang -O0")
    check_labels(called_twins(work))


def test_joined_packs_keep_twins_apart(twins, work):
    (work.path / "libother.so").symlink_to(twins.path / "libother.so")
    work.record(twins.path / "prog")
    work.analyze("pack", "trace.bin", "-o", "again.pack")
    joined = called_twins(work, "again.pack", twins.path / "twins.pack")
    assert joined == {label: 2 * calls for label, calls in called_twins(twins).items()}


def rows_of(text, calls=r"1[0-2]\d"):
    """What follows the figures in each row that has a twin's count, less any tree's lines."""
    rows = re.findall(rf"^ *\+?{calls}(?: +[-+~>]?[\d,.]+%?| +new)* +(\S.*)$", text, re.M)
    return [re.sub(r"^[^\w{~]+", "", " ".join(row.split())) for row in rows]


@pytest.mark.parametrize("columns", [30, 45, 60, 80, 200])
@pytest.mark.parametrize("view", ["functions", "bottom-up --depth 1", "tree"])
def test_text_tells_twins_apart_at_any_width(twins, view, columns):
    text = twins.analyze("trace.bin", "--metric", "calls", "--limit", "0", "--min-share", "0",
                         "--view", *view.split(), COLUMNS=columns).stdout
    rows = rows_of(text, r"[12]\d\d")
    assert len(set(rows)) == len(rows) >= TWINS, text
    assert max(map(len, text.splitlines())) <= columns
    assert columns < 60 or not re.search(r"\.\.#\d", text)


def test_shortened_names_keep_the_word_that_differs(twins):
    text = twins.analyze("trace.bin", "--metric", "calls", "--limit", "0", COLUMNS=62).stdout
    for calls, word in {109: "Column", 112: "Column", 113: "long", 114: "Incoming", 116: "v1",
                        117: "v2", 123: "lambda#2"}.items():
        assert word in rows_of(text, calls)[0]


def test_full_names_differ(twins):
    text = twins.analyze("trace.bin", "--metric", "calls", "--limit", "0", "--full-names").stdout
    assert len(set(rows_of(text))) == TWINS
    assert "File::~File() (deleting)" in text


@pytest.mark.parametrize("columns", [45, 100])
def test_replay_tells_twins_apart(twins, columns):
    text = twins.analyze("trace.bin", "--view", "replay", "--limit", "0", COLUMNS=columns).stdout
    calls = Counter(re.findall(r"^ +[\d.,]+ +[~><]?[\d.]+ \w?s +(?:} )?(.*)$", text, re.M))
    assert sorted(count for count in calls.values() if count > 100) == sorted(
        called_twins(twins).values())


def test_every_format_has_each_twin(twins, work):
    expected = called_twins(twins)
    trace = twins.path / "trace.bin"

    def export(name):
        work.analyze(trace, "--metric", "calls", "--format", name, "-o", name)
        return (work.path / name).read_text(errors="replace")

    def frequent(calls):
        return {name: int(count) for name, count in calls if int(count) > 100}

    rows = csv.DictReader(io.StringIO(export("csv")))
    assert frequent((row["label"], row["calls"]) for row in rows) == expected
    leaves = Counter()
    for name, count in re.findall(r"([^;\n]*) (\d+)$", export("folded"), re.M):
        leaves[name] += int(count)
    assert sorted(frequent(leaves.items()).values()) == sorted(expected.values())
    export("pprof")
    top = pprof(work, "-top", "-nodefraction=0", "pprof")
    assert frequent((name, count) for count, name in re.findall(
        r"^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(.*)$", top, re.M)) == expected
    export("callgrind")
    costs = callgrind_column(work, "callgrind", "calls", "no")
    assert sorted(frequent(costs.items()).values()) == sorted(expected.values())
    frames = json.loads(export("speedscope"))["shared"]["frames"]
    assert {frame["name"] for frame in frames} >= set(expected)
    assert {frame.get("data-label") for frame in svg_frames(export("flamegraph"))} >= set(expected)
    nodes = re.findall(r'^  "\d+" \[label="(.*?)\\n', export("dot"), re.M)
    assert len(set(nodes)) == len(nodes) > TWINS
    events = json.loads(work.analyze(trace, "--format", "chrome").stdout)["traceEvents"]
    begun = Counter(event["name"] for event in events if event["ph"] in "BX")
    assert frequent(begun.items()) == expected


def test_the_page_and_the_picture_tell_twins_apart(twins, work):
    arguments = twins.path / "trace.bin", "--metric", "calls"
    check_page(work, "twins.inThePage", *arguments, functions=len(twins.profile().functions))
    work.analyze(*arguments, "--focus", "warehouse", "-o", "flame.svg")
    check_in_browsers(work.path / "flame.svg", "twins.inThePicture")


def test_a_label_is_a_pattern(twins):
    for label in "File::~File (deleting)", "add(int)", LABELS[113], LABELS[101]:
        text = twins.analyze("trace.bin", "--metric", "calls", "--function", label).stdout
        assert len(rows_of(text)) == 1


def test_a_comparison_keeps_twins_apart(twins):
    done = twins.analyze("diff", "twins.pack", "trace.bin", "--format", "csv", "--limit", "0",
                         "--fail-if", "File::~File (deleting):calls>0")
    rows = csv.DictReader(io.StringIO(done.stdout))
    calls = {row["label"]: int(row["calls_new"]) for row in rows
             if row["calls_old"] == row["calls_new"] and int(row["calls_new"]) > 100}
    check_labels(calls)


def test_twins_from_two_sides_are_told_apart(work):
    for side, kinds in ("old", ["int"]), ("new", ["long", "char"]):
        source = work.path / "add.cc"
        source.write_text("".join(f"void add({kind}) {{}}\n" for kind in kinds) + "int main() {"
                          + "".join(f"add(({kind})1);" for kind in kinds) + "}")
        work.run(work.build(source, build="gcc -O0", output=side), CPROF_OUTPUT=f"{side}.bin")
    text = work.analyze("diff", "old.bin", "new.bin", "--metric", "calls").stdout
    assert re.search(r"^Vanished +add\(int\)$", text, re.M)
    assert "add(long)" in text and "add(char)" in text
