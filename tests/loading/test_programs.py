"""What takes real binaries and the real runtime: names, lines and inlining."""
import re
import shutil

import pytest

from support import BUILDS, TESTS

JUMPS = {(None, "main"): 1, ("main", "attempt"): 100, ("attempt", "outer"): 100,
         ("outer", "inner"): 100, ("inner", "work"): 100, ("inner", "fail"): 100,
         ("attempt", "work"): 100, ("attempt", "recover"): 100, ("recover", "work"): 100,
         ("main", "sort"): 1, ("sort", "compare"): 1}
THROWS = {(None, "main"): 1, ("main", "serve"): 100, ("serve", "outer"): 100,
          ("outer", "inner"): 100, ("inner", "check"): 100, ("serve", "complain"): 50,
          ("serve", "reply"): 100}


def call_sites(profile, caller, callee):
    return {(site["file"], site["line"]) for edge in profile.data["edges"]
            if (edge["caller"], edge["callee"]) == (profile[caller]["id"], profile[callee]["id"])
            for site in edge["call_sites"]}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("name, edges", [("jumps.c", JUMPS), ("throws.cc", THROWS)])
def test_callers_and_lines_survive_dead_inlined_calls(work, build, name, edges):
    source = TESTS / "programs/analyzer" / name
    work.run(work.build(source, build=build))
    profile = work.profile()
    assert dict(profile.edges) == edges
    marks = [(number, marked) for number, line in enumerate(source.read_text().splitlines(), 1)
             if (marked := re.search(r"// call: (\w+) (\w+)", line))]
    assert marks
    for number, marked in marks:
        assert call_sites(profile, *marked.groups()) == {(str(source), number)}, marked[0]


def test_calls_merged_into_a_coroutine_stay_under_its_resumption(work):
    work.run(work.build(TESTS / "cases/coroutines_cxx20.cc", "-std=c++20", build="clang -O2"))
    suspensions = {caller.rpartition("::")[2]: calls
                   for (caller, callee), calls in work.profile().edges.items()
                   if callee.endswith("await_suspend")}
    assert suspensions == {"squares": 1, "resume": 101}


def test_a_plt_slot_stands_for_the_function_in_its_library(work):
    library = work.build("analyzer/library.c", "-shared", "-fPIC", output="libscale.so")
    work.run(work.build("analyzer/uses_library.c", "-fno-pie", "-no-pie", library))
    scale = work.profile()["scale"]
    assert (scale["module"], scale["calls"]) == ("libscale.so", 2)
    assert scale["file"].endswith("library.c")


def test_copies_of_a_binary_have_the_same_functions(work):
    program = work.build("analyzer/jumps.c", "-Wl,--build-id")
    work.run(program, CPROF_OUTPUT="one.bin")
    work.run(shutil.copy(program, work.path / "copy"), CPROF_OUTPUT="two.bin")
    profile = work.profile("one.bin", "two.bin")
    assert profile["work"]["calls"] == 600 and len(profile.data["processes"]) == 2


def test_a_rebuilt_binary_is_reported_and_can_be_supplied(work):
    program = work.build("analyzer/jumps.c", "-Wl,--build-id")
    work.run(program)
    for directory in "empty", "kept":
        (work.path / directory).mkdir()
    program.rename(work.path / "kept/prog")
    assert "prog is missing" in work.analyze("trace.bin").stderr

    work.build("analyzer/jumps.c", "-Wl,--build-id", build="gcc -O0")
    profile = work.profile()
    assert "prog was rebuilt" in profile.data["warnings"][0]
    assert profile.calls.total() == sum(JUMPS.values())
    assert all(re.fullmatch(r"prog\+0x[0-9a-f]+", name) for name in profile.calls)

    profile = work.profile("--symbols", "empty", "--symbols", "kept", "trace.bin")
    assert profile.calls["work"] == 300 and not profile.data["warnings"]


def test_a_gate_does_not_call_a_nameless_function_new(work):
    for build, trace in ("gcc -O0", "old.bin"), ("gcc -O2", "new.bin"):
        work.run(work.build("analyzer/jumps.c", "-Wl,--build-id", build=build), CPROF_OUTPUT=trace)
    gate = "--fail-if=work:calls>1%"
    assert "cannot be judged" in work.analyze("diff", "old.bin", "new.bin", gate, status=1).stderr


@pytest.mark.parametrize("flag, words", [("-s", "is stripped"), ("-g0", "no debug information")])
def test_a_binary_that_says_less_is_pointed_out(work, flag, words):
    work.run(work.build("analyzer/jumps.c", flag))
    profile = work.profile()
    assert words in profile.data["warnings"][0] and profile.data["complete"]
    assert sum(profile.calls.values()) == sum(JUMPS.values())
