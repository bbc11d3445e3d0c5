"""cprof-analyze diff: matching, signs, causes, noise and gates."""
import csv
import itertools
import json
import random
import shutil

import pytest

from support.pack_writer import encode, small_pack
from support import TESTS
from support.trace_writer import MAIN, START_UNIX_NS, Trace, counters, named

MS = 10**6
run_ids = itertools.count(1)


def diff(work, *arguments, sides=("old", "new"), status=0):
    done = work.analyze("diff", *sides, "--format", "json", *arguments, status=status)
    data = json.loads(done.stdout)
    return data | {"named": {one["name"]: one for one in data["functions"]}}


def significant(data):
    return {one["name"] for one in data["functions"] if one["self"]["verdict"] == "significant"}


def add_run(work, side, tree, second=0, waiting=0):
    """`tree` is {address: (calls, self time) or (calls, self time, tree)}, all below main."""
    def add(parent, calls):
        for address, (count, time, *below) in calls.items():
            own = thread.call(parent, address, counters(count, int(time)))
            add(own, below[0] if below else {})

    trace = Trace(run=next(run_ids), start_unix_ns=START_UNIX_NS + second * 10**9)
    trace.pid = trace.run
    thread = trace.thread(last=10**9 + waiting, cpu_ns=10**9)
    add(0, {MAIN: (1, 0, tree)})
    (work.path / side).mkdir(exist_ok=True)
    trace.write(work, f"{side}/{trace.run}.bin")


def add_noisy_runs(work, slowed={}, speed=1.0, in_turn=False, waiting=0, seed=1):
    """Five runs a side. Each run has a speed of its own, and each function its own jitter."""
    chance = random.Random(seed)
    for number, side in itertools.product(range(5), ["old", "new"]):
        is_new = side == "new"
        pace = chance.lognormvariate(0, 0.002 if in_turn else 0.15) * (speed if is_new else 1)
        tree = {address: (10, 100 * MS / (address - 0xff) * pace * chance.lognormvariate(0, 0.02)
                          * (slowed.get(address, 1) if is_new else 1))
                for address in range(0x100, 0x100 + 200)}
        add_run(work, side, tree, 2 * number + is_new if in_turn else number + 5 * is_new,
                waiting * is_new)


def write_functions(work, name, *functions):
    """A pack of root functions, each given as (signature, file, line, calls)."""
    signatures, files, lines, calls = map(list, zip(*functions))
    names = [signature.split("(")[0] for signature in signatures]
    strings, rows = sorted({*names, *signatures, *files}), list(range(len(functions)))
    texts = {"name": names, "symbol": signatures, "signature": signatures, "file": files}
    zeros = [0] * len(rows)
    (work.path / name).write_bytes(encode({
        "strings": [string.encode() for string in strings],
        "processes": {"pid": [1]}, "threads": {"process": [0]},
        "functions": {key: [*map(strings.index, texts[key])] for key in texts} | {"line": lines},
        "paths": {"function": rows}, "tallies": {"thread": zeros, "path": rows},
        "values": {"calls": calls, "time": calls},
        "edges": {"thread": zeros, "callee": rows, "calls": calls}}))


@pytest.fixture
def simple(work):
    add_run(work, "old", {1: (10, 100 * MS), 2: (5, 50 * MS), 3: (1, 7 * MS), 5: (1, MS)})
    add_run(work, "new", {1: (10, 160 * MS), 2: (3, 30 * MS), 4: (2, 9 * MS), 5: (1, MS)})
    return work


def test_signs_and_presence(simple):
    data = diff(simple)
    assert [(one["name"], one["presence"], one["calls"]["change"], one["self"]["change"] / MS,
             one["verdict"]) for one in data["functions"]] == [
        (named(1), "both", 0, 60, "unknown"), (named(2), "both", -2, -20, "significant"),
        (named(4), "new", 2, 9, "significant"), (named(3), "vanished", -1, -7, "significant"),
        (named(MAIN), "both", 0, 0, "unknown"), (named(5), "both", 0, 0, "same")]
    assert data["total"] == {"old": 158 * MS, "new": 200 * MS, "change": 42 * MS,
                             "verdict": "unknown", "p_value": None}
    assert diff(simple, sides=("new", "old"))["total"]["change"] == -42 * MS


def test_the_text_report(simple):
    text = simple.analyze("diff", "old", "new").stdout
    rows = [line.split() for line in text.splitlines()]
    assert "158 ms -> 200 ms: +42.0 ms (+26.6%)" in text and "Unknown: with one run a side" in text
    assert f"+60.0 ms +60.0 ms +60.0 ms +60.0% 0 {named(1)}".split() in rows
    assert ["Added", named(4)] in rows and ["Vanished", named(3)] in rows
    assert named(5) not in text and "\033" not in text
    narrow = simple.analyze("diff", "old", "new", COLUMNS=40).stdout
    assert max(map(len, narrow.splitlines())) <= 40
    coloured = simple.analyze("diff", "old", "new", "--color=always").stdout.splitlines()
    assert [line[:5] for line in coloured if "+60.0 ms" in line] == ["\033[31m"]


def test_csv_sorting_limits_and_filters(simple):
    simple.analyze("diff", "old", "new", "-o", "out.csv", "--sort", "total", "--limit", "2")
    rows = list(csv.DictReader((simple.path / "out.csv").read_text().splitlines()))
    assert [(row["name"], int(row["total_change"])) for row in rows] == [
        (named(1), 60 * MS), (named(MAIN), 42 * MS)]
    assert diff(simple, "--ignore", named(1))["total"]["change"] == -18 * MS
    assert diff(simple, "--metric", "calls")["total"]["change"] == -1
    assert set(diff(simple, "--min-share", "20")["named"]) == {named(MAIN), named(1), named(2)}


@pytest.mark.parametrize("name, start", [("out.svg", "<svg"), ("out.html", "<html")])
def test_pictures(simple, name, start):
    simple.analyze("diff", "old", "new", "-o", name)
    assert start in (simple.path / name).read_text()


def test_the_cause_is_ranked_above_its_callers_and_callees(work):
    add_run(work, "old", {1: (1, MS, {2: (10, MS, {3: (100, 50 * MS)})}), 4: (1, 20 * MS)})
    add_run(work, "new", {1: (1, MS, {2: (30, 3 * MS, {3: (300, 150 * MS)})}), 4: (1, 25 * MS)})
    data = diff(work)
    assert [(one["name"], one["cause"] / MS) for one in data["functions"][:2]] == [
        (named(2), 102), (named(4), 5)]
    assert data["functions"][0]["called_from"]["name"] == named(1)
    assert sum(one["cause"] for one in data["functions"]) == data["total"]["change"]


def test_a_recursive_total_counts_once(work):
    add_run(work, "old", {1: (1, MS, {2: (1, MS, {1: (1, MS)})})})
    add_run(work, "new", {1: (1, MS, {2: (1, MS, {1: (1, 5 * MS)})})})
    assert diff(work)["named"][named(1)]["total"]["new"] == 7 * MS


def test_a_copied_parameter_across_renamed_sources_and_binaries(work):
    source = TESTS / "programs/analyzer/diff/copies.cc"
    for side, flags in [("old", []), ("new", ["-DCOPY"])]:
        copy = shutil.copy(source, work.path / f"{side}.cc")
        work.run(work.build(copy, *flags, build="gcc -O0", output=f"{side}.exe"), CPROF_OUTPUT=side)
    data = diff(work)
    top, weigh = data["functions"][0], data["named"]["weigh"]
    assert (top["name"], top["presence"], top["calls"]["change"]) == ("Sheet::Sheet", "new", 50)
    assert "weigh(sheet)" in source.read_text().splitlines()[top["called_from"]["line"] - 1]
    assert (weigh["old_signature"], weigh["signature"]) == ("weigh(Sheet const&)", "weigh(Sheet)")
    assert {one["signature"]: one["presence"] for one in data["functions"]
            if one["name"] == "print"} == {"print(int)": "both", "print(double)": "new"}


@pytest.mark.parametrize("old, new, pairs", [
    ([("f", "/a/x.c", 1, 1), ("f", "/a/y.c", 1, 2)],
     [("f", "/b/y.c", 5, 20), ("f", "/b/x.c", 5, 10)], {(1, 10), (2, 20)}),
    ([("f", "/a/p/x.c", 1, 1), ("f", "/a/q/x.c", 1, 2)],
     [("f", "/b/q/x.c", 1, 20), ("f", "/b/p/x.c", 1, 10)], {(1, 10), (2, 20)}),
    ([("f", "x.c", 1, 1), ("f", "y.c", 2, 2)], [("f", "v.c", 2, 20), ("f", "w.c", 1, 10)],
     {(1, 10), (2, 20)}),
    ([("f", "x.c", 1, 1), ("f", "y.c", 2, 2)], [("f", "v.c", 3, 20), ("f", "w.c", 4, 10)],
     {(3, 30)}),
    ([("f", "x.c", 1, 1)], [("f", "y.c", 1, 20), ("f", "x.c", 1, 10)], {(1, 10), (0, 20)}),
    ([("f", "x.h", 1, 1), ("f", "x.h", 1, 2)], [("f", "x.h", 1, 10)], {(3, 10)}),
    ([("f(int)", "x.c", 1, 1), ("f(char)", "x.c", 2, 2)],
     [("f(long)", "x.c", 1, 20), ("f(int)", "x.c", 2, 10)], {(1, 10), (2, 20)}),
], ids=["moved", "directories", "renamed", "ambiguous", "added", "header", "overloads"])
def test_functions_of_one_name(work, old, new, pairs):
    write_functions(work, "old", *old)
    write_functions(work, "new", *new)
    assert {(one["calls"]["old"], one["calls"]["new"]) for one in diff(work)["functions"]} == pairs


def test_names_stay_text(work):
    write_functions(work, "old", ("main", "a.c", 1, 1))
    write_functions(work, "new", ("=\033[2J", "\033]0;.c", 1, 1))
    for options in [[], ["--full-names"], ["--format=csv"], ["--format=json"]]:
        text = work.analyze("diff", "old", "new", *options).stdout
        assert "\033" not in text and "[2J" in text


def test_sides_are_compared_by_their_means(work):
    for time in (10, 11, 12):
        add_run(work, "old", {1: (4, time * MS)})
    add_run(work, "new", {1: (4, 11 * MS)})
    data = diff(work)
    assert (data["old"]["runs"], data["new"]["runs"], data["noise_known"]) == (3, 1, True)
    assert data["total"]["verdict"] == data["calls"]["verdict"] == "same"


def test_the_ranks_of_a_job_are_one_run(work):
    pack = small_pack()
    pack["processes"] = {"rank": [0, 1, 1, 0], "run_id": [1, 2, 3, 4], "image_id": [1, 2, 3, 4]}
    (work.path / "jobs").write_bytes(encode(pack))
    assert diff(work, sides=("jobs", "jobs"))["old"]["runs"] == 2


@pytest.mark.parametrize("seed, speed", enumerate([1, 1, 0.6, 1.3, 1.9]))
def test_noise_and_drift_are_no_change(work, seed, speed):
    add_noisy_runs(work, speed=speed, seed=seed)
    data = diff(work)
    assert {one["verdict"] for one in [data["total"], *data["functions"]]} == {"noise"}
    assert "No significant change" in work.analyze("diff", "old", "new").stdout


@pytest.mark.parametrize("speed", [1, 1.3])
def test_a_change_is_found_among_noise_and_drift_also_from_packs(work, speed):
    add_noisy_runs(work, {0x120: 1.5, 0x105: 0.5}, speed)
    data = diff(work, "--fail-if", f"{named(0x120)}:time>20%", status=3)
    assert significant(data) == {named(0x120), named(0x105)}
    assert {one["name"] for one in data["functions"][:2]} == significant(data)
    work.analyze("pack", "old", "-o", "old.cprof")
    assert diff(work, sides=("old.cprof", "new"))["functions"] == data["functions"]


@pytest.mark.parametrize("in_turn, speed, verdict", [
    (True, 1.08, "significant"), (False, 1.08, "noise"), (False, 4, "significant")])
def test_a_slowdown_of_everything(work, in_turn, speed, verdict):
    add_noisy_runs(work, speed=speed, in_turn=in_turn)
    data = diff(work)
    assert (data["interleaved"], data["total"]["verdict"]) == (in_turn, verdict)


def test_a_crowded_machine_is_no_change(work):
    add_noisy_runs(work, speed=4, waiting=1800 * MS)
    data = diff(work, "--fail-if", "time>10%", status=1)
    assert (data["total"]["verdict"], significant(data)) == ("noise", set())


def test_counts_that_vary_have_noise_too(work):
    for old, new in [(100, 130), (140, 110), (120, 135)]:
        add_run(work, "old", {1: (old, MS), 2: (1000, MS)})
        add_run(work, "new", {1: (new, MS), 2: (1001, MS)})
    data = diff(work, "--fail-if", f"{named(1)}:calls>0", status=1)
    assert [data["named"][named(n)]["calls"]["verdict"] for n in (1, 2)] == ["noise", "significant"]


@pytest.mark.parametrize("condition, status", [
    ("time>26%", 3), ("time>27%", 0), ("time > 41.9ms", 3), ("time>0.042s", 0), ("calls>0", 0),
    (f"{named(4)}:calls>1", 3), (f"{named(4)}:calls>2", 0), (f"{named(4)}:time>+500%", 3),
    (f"{named(MAIN)}:time>1ms", 3), (f"{named(MAIN)}:self_time>0", 0), (f"{named(3)}:time>0", 0),
    ("nobody:calls>0", 1), ("events>0", 1),
    ("time", 2), ("speed>1", 2), ("time>5", 2), ("calls>5ms", 2), ("time>-1%", 2), ("time>nan%", 2),
])
def test_gates(simple, condition, status):
    done = simple.analyze("diff", "old", "new", "--fail-if", condition, status=status)
    assert (condition in done.stderr) == (status != 0)
    assert ("Gate" in done.stdout) == (status in (0, 3))


def test_a_gate_on_a_template_in_another_metric(work):
    write_functions(work, "old", ("db::scan<a::b>(int)", "a.cc", 1, 10))
    write_functions(work, "new", ("db::scan<a::b>(int)", "a.cc", 1, 20))
    data = diff(work, "--metric=calls", "--fail-if", "db::scan<a::b>:time>5ns", status=3)
    assert [(one["function"], one["failed"]) for one in data["gates"]] == [
        ("db::scan<a::b>(int)", True)]


@pytest.mark.parametrize("arguments, status, words", [
    (["old"], 2, "name the old side and the new"), (["old", "missing"], 1, "on the new side"),
    (["old", "new", "-o", "x.dot"], 2, "no format of diff"),
    (["old", "new", "-o", "x.svg", "--limit=3"], 2, "does not apply"),
])
def test_bad_commands(simple, arguments, status, words):
    assert words in simple.analyze("diff", *arguments, status=status).stderr
