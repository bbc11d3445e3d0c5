"""The callers and frames of real programs in light mode, which are named from addresses alone."""
from collections import Counter

import pytest

from support import PREFIX, TESTS
from support.control import CPROF, ctl, serving, span_of

SOURCE = TESTS / "programs/light/naming.c"
MS = 10**6
WITH_INLINED_HOOKS = ["gcc -finstrument-functions", "clang -finstrument-functions"]


def build(work, how):
    compiler, *flags = how.split()
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-pthread", *flags, SOURCE, "-o", "prog",
             CPROF_CC=compiler)


def record(work, *arguments, timing="light"):
    work.record("./prog", *arguments, CPROF_TIME=timing)
    return work.profile()


def sites(profile):
    """The calls from one function with hooks to another, by line."""
    names = {function["id"]: function["name"] for function in profile.functions
             if function["counted"]}
    found = Counter()
    for edge in profile.data["edges"]:
        for site in edge["call_sites"] if {edge["caller"], edge["callee"]} <= set(names) else []:
            found[names[edge["caller"]], names[edge["callee"]], site["line"]] += site["calls"]
    return +found


def stacks(work):
    lines = work.analyze("--format", "folded", "trace.bin").stdout.splitlines()
    return Counter({stack: int(ns) for stack, ns in (line.rsplit(" ", 1) for line in lines)})


@pytest.mark.parametrize("how", ["gcc", "clang", *WITH_INLINED_HOOKS,
                                 *(how + " -g0" for how in WITH_INLINED_HOOKS)])
def test_pairs_are_those_of_a_shadow_stack(work, how):
    build(work, how)
    wanted = sites(record(work, "briefly", timing="none"))
    profile = record(work, "briefly")
    assert sites(profile) == Counter({site: calls for site, calls in wanted.items()
                                      if site[1] != "compare"})
    assert profile.calls["compare"] == 1 and profile.edges[None, "compare"] == 0
    assert profile.edges[None, "main"] == profile.edges[None, "copier"] == 1
    assert ("inner" in profile.calls) == ("-finstrument-functions" in how)
    assert not {"without_hooks", "never_called", "__libc_start_call_main"} & set(profile.calls)


@pytest.mark.parametrize("how, inlined", [
    ("gcc", "main"), ("gcc -static", "main"), ("gcc -fno-plt", "main"),
    (WITH_INLINED_HOOKS[1], "main;outer;inner"),
    (WITH_INLINED_HOOKS[0] + " -g0", "main;outer;inner")])
def test_time_is_on_the_functions_that_have_the_calls(work, how, inlined):
    build(work, how)
    profile = record(work)
    found = stacks(work)
    for stack in ("main;jumps;jumps_on;leaf", inlined, "copier;memcpy"):
        assert found[stack] > 30 * MS, found
    # A sample may fall in the loader, which has a memcpy of its own.
    (memcpy,) = [function for function in profile.functions
                 if function["name"] == "memcpy" and not function["module"].startswith("ld-")]
    assert memcpy["calls"] >= 3 and not memcpy["counted"]
    assert profile.edges["copier", "memmove"] == 1


def test_a_stripped_program_keeps_its_functions_apart(work):
    build(work, "gcc -s")
    profile = record(work)
    (stack,) = [stack.split(";") for stack, ns in stacks(work).items()
                if stack.count("prog+0x") == 4 and ns > 30 * MS]
    assert len(stack) == 4 and profile.edges[None, stack[0]] == 1
    assert profile.edges[stack[0], stack[1]] == profile.edges[stack[2], stack[3]] >= 3


def test_coverage(work):
    build(work, "gcc")
    record(work, "briefly")
    uncalled = work.analyze("--view", "uncalled", "trace.bin").stdout
    assert "never_called" in uncalled and "jumps_on" not in uncalled
    counts = work.analyze("--format", "lcov", "trace.bin").stdout.splitlines()
    assert {"FNDA:3,jumps_on", "FNDA:3,leaf", "FNDA:0,never_called"} <= set(counts)


@pytest.mark.parametrize("launcher, settings", [([CPROF, "run", "--light", "--"], {}),
                                                ([], {"CPROF_TIME": "light"})])
def test_a_live_trace_and_a_span_of_it(work, launcher, settings):
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-pthread", TESTS / "programs/control/servant.c",
             "-o", "prog")
    with serving(work, *launcher, "./prog", settings=settings) as servant:
        servant.do("alpha 10", "beta 7")
        ctl(work, "snapshot", "first")
        servant.do("alpha 300")
        ctl(work, "snapshot", "second")
        live = work.profile()
        servant.do("alpha 5000")
        servant.finish()
    assert (live.calls["alpha"], live.data["complete"], len(live.data["threads"])) == (310, True, 1)
    span = span_of(work, "--from", "first", "--to", "second", "trace.bin")
    assert (span.calls["alpha"], span.calls["beta"], span.data["complete"]) == (300, 0, True)
    assert span.edges[None, "alpha"] == 0
    assert span.data["total_ns"] <= span.data["wall_ns"] + 100 * MS
