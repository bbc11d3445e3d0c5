"""Why a call was slow: its waits, and what ran inside it beside a typical call."""
import re

import pytest

from support import Workspace
from support.pack_writer import decode, encode
from support.rank_traces import rank_fields
from support.scripted_timeline import call, chain, scripted
from support.timelines import export, export_quickly, inside, replayed, rows, splits, view

A, B, C, D, E, F = range(0xa, 0x10)
USUAL = call(B, 10, call(C, 90))
SLOW = call(B, 10, call(C, 90), call(D, 0, *[call(E, 100)] * 30, preempted=500),
            call(F, 1000, blocked=60_000))
SERVER = call(A, 5, *[USUAL] * 4, SLOW, *[USUAL] * 5)
OF_B = "--function", "0xb"
WHOLE_TREE = [
    ["+64.5 us", "64.6 us", "100 ns", "1", "1", "60.0 us", "500 ns", "b"],
    ["+61.0 us", "61.0 us", "0 ns", "1", "0", "60.0 us", "f"],
    ["+3.50 us", "3.50 us", "0 ns", "1", "0", "500 ns", "d"],
    ["+3.00 us", "3.00 us", "0 ns", "30", "0", "e"],
    ["+500 ns", "500 ns", "0 ns", "500 ns", "(self)"],
    ["0 ns", "90 ns", "90 ns", "1", "1", "c"]]


def slowest(work, *arguments, **settings):
    return view(work, "slowest", *OF_B, *arguments, **settings)


def names(tree):
    return [row[-1] for row in tree]


@pytest.mark.parametrize("per_chunk", [1, 7, 1000])
def test_the_split_and_the_tree(work, per_chunk):
    scripted(SERVER, per_chunk).write(work)
    text = slowest(work)
    assert splits(text)[:2] == ["#1: running 4.10 us, blocked 60.0 us, preempted 500 ns",
                                "#2: running 100 ns, blocked 0 ns, preempted 0 ns"]
    assert "Inside call 1, beside the mean of 9 other calls" in text
    assert inside(text) == WHOLE_TREE[:4]
    assert inside(text, 2) == [["0 ns", "100 ns", "100 ns", "1", "1", "b"]]
    assert text.count("Inside call") == 3 and slowest(work, "--limit", "5").count("Inside") == 5
    assert inside(slowest(work, "--call", "1")) == WHOLE_TREE


def test_one_call(work):
    scripted(SERVER).write(work)
    text = slowest(work, "--call", "7")
    assert len(rows(text)) == 2 and splits(text)[0].startswith("#7: ")
    assert names(inside(text, 7)) == ["b", "c", "(self)"]
    assert names(inside(slowest(work, "--call", "1", "--depth", "2"))) == ["b", "f", "d", "c"]


def test_the_split_moves_no_column_and_fits(work):
    scripted(SERVER).write(work)
    text = slowest(work, COLUMNS=60)
    assert splits(text)[0].endswith("preempted 500 ns") and max(map(len, text.splitlines())) <= 60
    with_splits = slowest(work).split("\n\n")[1].splitlines()[:3]
    scripted(SERVER, probes=0).write(work)
    assert slowest(work).split("\n\n")[1].splitlines()[:3] == with_splits


def test_a_trace_without_notes_of_waits_has_no_split(work):
    scripted(call(A, 5, USUAL), probes=0).write(work)
    text = slowest(work)
    assert splits(text) == ["#1"] and splits(view(work, "slowest")) == []
    assert "with no typical call" in text and inside(text)[0] == ["100 ns", "1", "b"]


def test_waits_in_the_replay_and_the_export(work):
    scripted(SERVER).write(work)
    text = view(work, "replay")
    assert " 60.0 us        (blocked)\n" in text and "preempted" not in text
    assert replayed(view(work, "replay", "--function", "0xf"))[1:-1] == ["f"]
    assert {each.name: each.waits for each in export(work).calls if any(each.waits)} == {
        "a": (60_000, 500), "b": (60_000, 500), "d": (0, 500), "f": (60_000, 0)}


def test_other_slow_calls_are_not_typical(work):
    scripted(call(A, 5, SLOW, *[USUAL] * 5, SLOW, call(B, 10, call(C, 150)))).write(work)
    text = slowest(work, "--limit", "1")
    assert "mean of 6 other" in text and inside(text)[0][2] == "110 ns"


def test_what_only_a_typical_call_runs(work):
    scripted(call(A, 5, USUAL, USUAL, call(B, 1000))).write(work)
    assert inside(slowest(work, "--call", "1"))[1:] == [
        ["+990 ns", "1.00 us", "10 ns", "(self)"], ["-90 ns", "0 ns", "90 ns", "0", "1", "c"]]


def test_filters(work):
    scripted(SERVER).write(work)
    assert inside(slowest(work, "--hide", "0xe"))[2:] == [WHOLE_TREE[2]]
    assert inside(slowest(work, "--focus", "0xb", "--inlines", "--call", "1")) == WHOLE_TREE
    text = slowest(work, "--ignore", "0xf")
    assert rows(text)[0][0] == "64.6 us" and "--ignore leaves 61.0 us of this call out" in text
    assert inside(text)[0][:3] == ["+3.50 us", "3.60 us", "100 ns"] and "missing" not in text


def test_a_long_chain_is_collapsed_below_its_first_unusual_function(work):
    slow = call(B, 10, chain(range(0x100, 0x140), call(F, 50_000)))
    scripted(call(A, 5, USUAL, USUAL, slow)).write(work)
    tree = names(inside(slowest(work)))
    assert len(tree) == 12 and tree[:3] == ["b", "100", "(54 more) > 137"]
    assert tree[-1].endswith("f")


def test_time_that_is_spread_thinly(work):
    leaves = [call(0x100 + index, 100) for index in range(200)]
    scripted(call(A, 5, USUAL, USUAL, call(B, 10, call(D, 0, *leaves)))).write(work)
    assert names(inside(slowest(work))) == ["b", "d"]


def test_recursion_compares_outermost_calls(work):
    usual = call(B, 10, call(D, 20, call(B, 10, call(C, 60))))
    slow = call(B, 10, call(D, 20, call(B, 10, call(C, 900))))
    scripted(call(A, 5, usual, slow, usual, usual)).write(work)
    text = slowest(work)
    assert "mean of 3 other" in text and text.count("Recursion is folded") == 1
    assert inside(text) == [["+840 ns", "940 ns", "100 ns", "2", "2", "b"],
                            ["+840 ns", "900 ns", "60 ns", "1", "1", "c"]]
    assert "Inside call 2, with no typical" in text and inside(text, 2)[0] == ["910 ns", "1", "b"]


def test_a_call_whose_start_is_lost(work):
    scripted(SERVER, per_chunk=10, lost=(1, 2, 3, 4), ring_mb=1).write(work)
    text = slowest(work)
    assert splits(text)[0] == "#1"
    tree = {row[-1]: row for row in inside(text)}
    assert tree["(events are missing)"][0] == "1.60 us" and tree["b"][1:3] == ["64.6 us", "100 ns"]
    assert tree["e"][:4] == ["~+1.90 us", "2.00 us", "~100 ns", "20"]


def test_a_pack_keeps_the_waits(work):
    scripted(SERVER).write(work)
    work.analyze("pack", "trace.bin", "-o", "all.cprof")
    text = work.analyze("--view", "slowest", *OF_B, "all.cprof").stdout
    assert splits(text) == splits(slowest(work)) and "name only the traces" in text
    assert "Inside" not in text


def pack_with_parts(work, name, **fields):
    """As from samples: the slowest call of b has time in c, and waiting with no stack."""
    scripted(SERVER, **fields).write(work)
    work.analyze("pack", "trace.bin", "-o", name)
    pack = decode((work.path / name).read_bytes())
    calls = pack["slow_calls"]
    slow = calls["duration_ns"].index(64_600)
    calls["has_parts"][slow] = 1
    keys = "process", "function", "duration_ns", "entered_unix_ns", "thread", "depth"
    pack["slow_call_parts"] = {key: [calls[key][slow]] * 2 for key in keys} | {
        "path": [calls["path"][calls["duration_ns"].index(90)], -1], "self_ns": [90, 64_510],
        "blocked_ns": [0, 64_510]}
    (work.path / name).write_bytes(encode(pack))


@pytest.mark.parametrize("ranks", [1, 40])
def test_parts_in_packs_are_joined_and_pooled(work, ranks):
    packs = [f"{rank}.cprof" for rank in range(ranks)]
    for rank, name in enumerate(packs):
        pack_with_parts(work, name, **rank_fields(rank, 40))
    work.analyze("pack", *packs, "-o", "all.cprof")
    parts = decode((work.path / "all.cprof").read_bytes())["slow_call_parts"]
    assert len(parts["path"]) == 2 * min(ranks, 20)
    filters = "--inlines", "--hide", "0xa"
    text = work.analyze("--view", "slowest", *OF_B, *filters, "all.cprof").stdout
    assert ["64.5 us", "64.5 us", "(no stack)"] in inside(text) and "Typical calls" not in text


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("slow")).build("timeline/slow_calls.c")


def blocked_ms(text):
    return float(re.search(r"blocked ([\d.]+) ms", splits(text)[0])[1])


@pytest.mark.parametrize("scene, function, slices", [
    ("plain", "handle", 1), ("pause", "handle", 2), ("fibers", "serve", 2),
    ("moving fibers", "serve", 2)])
def test_a_real_slow_call(work, program, scene, function, slices):
    work.run(program, scene, CPROF_TIMELINE=1)
    text = view(work, "slowest", "--function", function, "--call", "1")
    tree = {row[-1]: row for row in inside(text)}
    assert blocked_ms(text) > 150 and "missing" not in text
    assert tree["step"][3] == "30,000" and tree["flush"][3] == "1"
    assert blocked_ms(view(work, "slowest", "--focus", function)) > 150
    chrome = export_quickly(work, "--function", function, "--call", "1")
    assert chrome.counts()["step"] == 30_000 and len(chrome.named(function)) == slices
    assert chrome.named("flush")[0].waits[0] > 150 * 10**6 and not chrome.named("main")


@pytest.mark.parametrize("settings", [{"CPROF_TIMELINE_MIN": "100ms"}, {"CPROF_TIMELINE_DEPTH": 2}],
                         ids=str)
def test_calls_that_were_not_kept_are_self_time(work, program, settings):
    work.run(program, **settings)
    text = view(work, "slowest", "--function", "handle", "--call", "1")
    assert blocked_ms(text) > 150 and "did not keep are not counted" in text
    assert set(names(inside(text))) <= {"handle", "flush", "(self)"}


@pytest.mark.parametrize("scene", ["order", "forks", "jumps", "signals", "pauses", "fibers"])
def test_a_whole_timeline_accounts_for_all_of_each_call(work, scene):
    work.run(work.build("timeline/scenes.c"), scene, CPROF_TIMELINE=1)
    assert "missing" not in view(work, "slowest", "--function", ".", "--limit", "100")


def test_a_real_ring(work, program):
    work.run(program, "plain", "1000000", CPROF_TIMELINE_RING=1)
    text = view(work, "slowest", "--function", "handle")
    assert splits(text)[0] == "#1" and {"flush", "(events are missing)"} <= set(names(inside(text)))
