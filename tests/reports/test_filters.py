"""Filters, seen through the formats that show paths and pairs."""
import pytest

from support.kitchen import MS, Kitchen, line_of
from support.trace_writer import LEX, MAIN, PARSE, Trace, counters, named


@pytest.fixture
def kitchen(work):
    kitchen = Kitchen(work)
    kitchen.timed().write(work)
    return kitchen


def stacks(work, *arguments, unit=MS):
    lines = work.analyze("--format=folded", *arguments).stdout.splitlines()
    return {stack: int(value) / unit for stack, value in (line.rsplit(" ", 1) for line in lines)}


@pytest.mark.parametrize("arguments, expected", [
    ("--focus cook", {"main;cook": 20, "main;cook;chop": 45, "main;cook;rinse": 15}),
    ("--focus ^c.*p$", {"main;cook;chop": 45, "main;chop": 10}),
    ("--focus chop --focus rinse", {"main;cook;chop": 45, "main;cook;rinse": 15, "main;chop": 10}),
    ("--ignore cook", {"main": 10, "main;chop": 10}),
    ("--focus cook --ignore chop", {"main;cook": 20, "main;cook;rinse": 15}),
    ("--hide cook", {"main": 30, "main;chop": 55, "main;rinse": 15}),
    ("--focus cook --hide cook", {"main": 20, "main;chop": 45, "main;rinse": 15}),
    ("--hide main|cook|rinse", {"[hidden]": 45, "[hidden];chop": 55}),
    ("--min-share 20%", {"main": 10, "main;cook": 35, "main;cook;chop": 45, "main;chop": 10}),
])
def test_stacks(work, kitchen, arguments, expected):
    assert stacks(work, *arguments.split(), "trace.bin") == expected
    assert work.profile(*arguments.split(), "trace.bin").data["total_ns"] == (
        sum(expected.values()) * MS)


def test_a_hidden_function_gives_its_callees_its_call_site(work, kitchen):
    profile = work.profile("--hide=cook", "trace.bin")
    assert profile.edges == {(None, "main"): 1, ("main", "chop"): 15, ("main", "rinse"): 30}
    (edge,) = [edge for edge in profile.data["edges"] if edge["callee"] == profile["chop"]["id"]]
    assert {site["line"]: site["calls"] for site in edge["call_sites"]} == {
        line_of("main cooks"): 10, line_of("main chops"): 5}


def test_what_is_ignored_leaves_its_callers_totals(work, kitchen):
    profile = work.profile("--ignore=chop", "trace.bin")
    assert profile.calls == {"main": 1, "cook": 2, "rinse": 30}
    (edge,) = [edge for edge in profile.data["edges"] if edge["callee"] == profile["cook"]["id"]]
    assert edge["total_ns"] == profile["cook"]["total_ns"] == 35 * MS


def test_other_modules_are_hidden_with_their_lines(work, kitchen):
    kitchen.sampled().write(work)
    profile = work.profile("--module=kitchen", "trace.bin")
    assert (profile["rinse"]["self_ns"], profile.data["total_ns"]) == (30 * MS, 100 * MS)
    lines = work.profile("--hide=chop", "trace.bin").data["lines"]
    assert (lines[0]["line"], lines[0]["self_ns"]) == (line_of("cook chops"), 40 * MS)


def test_recursion_keeps_its_folded_calls(work):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 10, 100))
    parse = thread.call(main, PARSE, counters(1, 20, 90))
    lex = thread.call(parse, LEX, counters(1, 30, 70))
    thread.call(lex, LEX, counters(8, 40, 200), context=lex)
    trace.write(work)
    profile = work.profile("--hide", named(PARSE), "trace.bin")
    assert profile.edges == {(None, named(MAIN)): 1, (named(MAIN), named(LEX)): 1,
                             (named(LEX), named(LEX)): 8}
    assert (profile[named(MAIN)]["self_ns"], profile[named(LEX)]["total_ns"]) == (30, 70)


@pytest.mark.parametrize("arguments, tids, total", [
    ("--thread io", [12, 120], 101),
    ("--thread ^io", [12, 13, 120], 111),
    ("--thread 12", [12], 1),
    ("--process 120", [120, 121], 1100),
    ("--process client --thread io-2", [13], 10),
])
def test_threads_and_processes(work, arguments, tids, total):
    for pid, program, time in (12, b"client", 1), (120, b"bin/server", 100):
        trace = Trace(pid=pid, run=pid, arguments=(program,))
        trace.thread(name=b"io").call(0, MAIN, counters(1, time))
        trace.thread(name=b"io-2" if pid == 12 else b"db").call(0, LEX, counters(1, 10 * time))
        trace.write(work, f"{pid}.bin")
    data = work.profile(*arguments.split(), "12.bin", "120.bin").data
    assert ([thread["tid"] for thread in data["threads"]], data["total_ns"]) == (tids, total)
    assert {thread["process"] for thread in data["threads"]} == set(range(len(data["processes"])))


def test_patterns_that_match_nothing(work, kitchen):
    for arguments, words in [("--focus fry", "--focus 'fry' matches no function"),
                             ("--focus cook(", "not a regular expression"),
                             ("--thread 7", "matches no thread"),
                             ("--ignore main", "the filters leave no calls")]:
        assert words in work.analyze(*arguments.split(), "trace.bin", status=1).stderr
    assert work.profile("--hide=fry", "trace.bin").data["warnings"] == [
        "--hide 'fry' matches no function."]
