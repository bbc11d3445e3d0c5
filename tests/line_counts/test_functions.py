"""--view uncalled, and lcov's functions, from traces that count no lines."""
import re
from pathlib import Path

import pytest

from support.line_counts import PROGRAMS, compiler_for, lcov
from support import PREFIX


def uncalled(work, *arguments):
    """The listed functions as "file:name", under the opening words of each verdict."""
    verdicts = {}
    text = work.analyze("--view", "uncalled", "--limit", "0", *(arguments or ["trace.bin"])).stdout
    for line in text.splitlines():
        if found := re.match(r"(?:Never|Unknown) +\d+ functions? (\w+)", line):
            listed = verdicts[found[1]] = set()
        elif found := re.fullmatch(r"(\S+): \d+ of \d+", line):
            home = Path(found[1]).name
        elif found := re.fullmatch(r"(?: *\d+  | {9})(\S.*)", line):
            listed.add(f"{home}:{found[1]}")
    return verdicts


def wrap(work, source, build):
    compiler, options = compiler_for(source, build)
    work.run(PREFIX / "bin/cprof-cc", *options, PROGRAMS / source, "-o", "prog", CPROF_CC=compiler)


@pytest.mark.parametrize("hooks, build", [("flag", "gcc -O2"), ("flag", "clang -O2"),
                                          ("wrapper", "gcc -O0"), ("wrapper", "clang -O2")])
@pytest.mark.parametrize("source, never", [
    ("control.c", ["unused"]), ("classes.cc", ["zoo::Dodo::feed", "zoo::weigh<long, char>"])])
def test_functions_that_were_never_called(work, source, never, hooks, build):
    if hooks == "flag":
        work.build(PROGRAMS / source, build=build)
    else:
        wrap(work, source, build)
    work.run("./prog")
    listed = uncalled(work)["never"]
    if hooks == "wrapper" and "-O2" in build:
        assert "unless the optimiser" in work.analyze("--view", "uncalled", "trace.bin").stdout
        listed.discard("classes.cc:zoo::Animal::~Animal")  # it is empty
    assert listed == {f"{source}:{name}" for name in never}


def test_the_report_counts_by_file_and_gives_lines(work):
    work.build(PROGRAMS / "control.c", build="gcc -O0")
    work.run("./prog")
    line = (PROGRAMS / "control.c").read_text().split("void unused")[0].count("\n") + 1
    report = work.analyze("--view", "uncalled", "trace.bin").stdout
    assert "11 of 12 functions called (91.7%); 1 never, 0 unknown" in report
    assert re.search(rf"/control.c: 1 of 12\n +{line}  unused\n", report)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_functions_are_judged_only_by_their_hooks(work, compiler):
    work.build(PROGRAMS / "inlined.c", build=f"{compiler} -O2")
    work.run("./prog")
    assert uncalled(work) == {
        "never": {"inlined.c:uncalled", "inlined.c:inlined_in_uncalled",
                  "inlined.c:inlined_and_skipped"},
        "without": {"inlined.c:without_hooks"}}
    wrap(work, "inlined.c", f"{compiler} -O2")
    work.run("./prog")
    assert uncalled(work) == {
        "never": {"inlined.c:uncalled", "inlined.c:inlined_in_uncalled"},
        "inlined": {"inlined.c:inlined_and_run", "inlined.c:inlined_and_skipped"},
        "without": {"inlined.c:without_hooks"}}


@pytest.mark.parametrize("scene, settings", [("pause", {}), ("steps", {"CPROF_EXCLUDE": "step"})])
def test_a_gap_in_the_recording_makes_it_unknown(work, scene, settings):
    work.build(PROGRAMS / "scenes.c", build="gcc -O0")
    work.run("./prog", scene, **settings)
    verdicts = uncalled(work)
    assert "never" not in verdicts and "scenes.c:crash" in verdicts["with"]


def test_a_child_may_have_called_what_its_parent_throttled(work):
    work.run(work.build(PROGRAMS / "throttled_fork.c", build="gcc -O0"), CPROF_THROTTLE=1)
    assert work.profile()["tiny"]["throttled"]
    (work.path / "trace.bin").unlink()
    (child,) = work.path.glob("trace.bin.*")
    verdicts = uncalled(work, child)
    assert "never" not in verdicts and "throttled_fork.c:tiny" in verdicts["with"]


def test_a_call_in_any_trace_counts(work):
    work.build(PROGRAMS / "scenes.c", build="gcc -O0")
    work.run("./prog", "fork", CPROF_OUTPUT="one.bin", CPROF_TIME="none")
    work.run("./prog", "threads", CPROF_OUTPUT="two.bin", CPROF_TIME="none")
    one, two = uncalled(work, "one.bin")["never"], uncalled(work, "two.bin")["never"]
    assert (one - two, two - one) == ({"scenes.c:threads"}, {"scenes.c:forks", "scenes.c:spawn"})
    assert uncalled(work, "one.bin", "two.bin")["never"] == one & two


def test_a_static_link_adds_none_of_cprofs_functions(work):
    work.build(PROGRAMS / "control.c", "-static", build="gcc -O0")
    work.run("./prog")
    assert uncalled(work) == {"never": {"control.c:unused"}}


def test_lcov_lists_functions_alone(work):
    work.build(PROGRAMS / "control.c", build="gcc -O0")
    work.run("./prog")
    records, warnings = lcov(work)
    record = records["control.c"]
    assert (record.functions["fibonacci"], record.functions["unused"]) == (177, 0)
    assert sorted(record.lines.values()) == sorted(record.functions.values())
    assert "--coverage-lines" in warnings
    work.analyze("trace.bin", "-o", "app.lcov")
    assert "(11 of 12 functions)" in work.run("genhtml", "app.lcov", "-o", "html").stdout


def test_what_is_lacking_is_named(work):
    def refusal(*options, trace="trace.bin"):
        return " ".join(work.analyze(*options, trace, status=1).stderr.split())

    work.build(PROGRAMS / "control.c", "-g0", build="gcc -O0")
    work.run("./prog")
    assert uncalled(work) == {"never": {"prog:unused"}}
    assert "compile with -g" in refusal("--format", "lcov")
    work.run("strip", "prog")
    assert "stripped" in refusal("--view", "uncalled")
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    assert "stripped" in refusal("--view", "uncalled", trace="run.cprof")
    (work.path / "prog").unlink()
    assert "not at hand" in refusal("--view", "uncalled")
