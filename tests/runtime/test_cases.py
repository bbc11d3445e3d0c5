"""Runs each program in cases/ on each build and in each mode.

A case gives its right answer, and how to build it, in comments:

    // expect calls FUNCTION N        over the whole run
    // expect edge CALLER CALLEE N    "-" as CALLER is a thread's root
    // expect entries FUNCTION N      how many functions have this name
    // expect stdout LINE
    // expect exit N                  negative for a signal; 0 by default
    // expect bytes N                 the most that trace.bin may hold
    // flags FLAG...
    // source FILE                    parts/FILE is part of the program
    // library NAME FILE FLAG...      parts/FILE becomes the shared library NAME
    // uninstrumented                 only the libraries have hooks and link cprof

An N of "printed" is whatever the program says in a line "count FUNCTION N".
"""
import os
import re
import signal
import subprocess
from dataclasses import dataclass, field

import pytest

from support import ANALYZER, BUILDS, PREFIX, SEARCH, TESTS, TIMEOUT, Profile, environment
from support.timelines import disagreements


@dataclass(frozen=True)
class Compilation:
    name: str
    flags: tuple = ("-finstrument-functions",)
    wrapper: tuple = ()  # goes before the compiler's name
    link: tuple = ("-lcprof",)
    builds: tuple = tuple(BUILDS)
    unsuited: tuple = ()  # names of cases


@dataclass
class Mode:
    name: str
    compilation: Compilation
    settings: dict = field(default_factory=dict)
    builds: tuple = tuple(BUILDS)
    is_exact: bool = True  # if not, only the program's own behaviour is checked


INSTRUMENTED = Compilation("instrumented")
# Hooks that come after inlining see only the calls that the optimizer leaves, so it leaves them.
WRAPPER = ("sh", "-c", f'CPROF_CC=$0 exec {PREFIX}/bin/cprof-cc "$@"')
ALWAYS_INLINED = ("inlined_functions", "longjmp_inlined_callback")
WRAPPED = Compilation("wrapped", (), WRAPPER, (), ("gcc -O0", "clang -O0"), ALWAYS_INLINED)
# Tail calls stay, though gcc then makes loops of some recursions.
OPTIMIZED = Compilation(
    "optimized", ("-fno-inline", "-fno-ipa-icf", "-fno-ipa-pure-const", "-fno-ipa-modref"), WRAPPER,
    (), ("gcc -O2",), (*ALWAYS_INLINED, "exit_deep", "recursion_direct", "tail_calls",
                       "no_unwind_tables", "recursion_dense"))

# Modes that have a compilation in common run the same executable.
MODES = [
    Mode("default", INSTRUMENTED),
    Mode("monotonic", INSTRUMENTED, {"CPROF_CLOCK": "monotonic"}, builds=("gcc -O2",)),
    Mode("shortened", INSTRUMENTED, {"CPROF_RECORDS": 3}, builds=("clang -O2",)),
    *(mode for how in (INSTRUMENTED, WRAPPED, OPTIMIZED) for mode in (
        Mode("samples", how, {"CPROF_TIME": "samples"}, builds=("gcc -O2", "clang -O0")),
        Mode("none", how, {"CPROF_TIME": "none"}, builds=("gcc -O0", "clang -O2")),
        Mode("throttled", how, {"CPROF_THROTTLE": 1}, builds=("gcc -O2",), is_exact=False))),
    *(Mode("filtered", how, {"CPROF_EXCLUDE": "nothing_at_all"}, builds=("gcc -O2",))
      for how in (INSTRUMENTED, OPTIMIZED)),
    Mode("default", WRAPPED),
    Mode("default", OPTIMIZED),
    Mode("timeline", INSTRUMENTED, {"CPROF_TIMELINE": 1}, builds=("gcc -O2",)),
    Mode("timeline", OPTIMIZED, {"CPROF_TIMELINE": 1}),
]
# The first two empty a child's environment. The third forks between a call's event and its count.
WITHOUT_WHOLE_TIMELINE = ("exec_chain", "spawn_children", "fork_in_handler")


class Case:
    def __init__(self, path):
        self.path = path
        self.name = path.stem
        self.text = path.read_text()

    def lines(self, keyword):
        return re.findall(rf"^// {keyword}(?: (.*))?$", self.text, re.M)

    def words(self, keyword):
        return [line.split() for line in self.lines(keyword)]

    def compile(self, work, build, how):
        compiler, *options = build.split()
        parts = self.path.parent / "parts"
        common = [*options, "-g", "-pthread"]
        for name, source, *flags in self.words("library"):
            (work.path / name).parent.mkdir(exist_ok=True)
            work.run(*how.wrapper, compiler, *common, *how.flags, "-shared", "-fPIC",
                     parts / source, "-o", name, *flags, *SEARCH, *how.link)
        if self.path.suffix == ".cc":
            compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        command = [compiler, *common, self.path, *(parts / name for name in self.lines("source")),
                   "-o", "prog", *sum(self.words("flags"), [])]
        if self.lines("uninstrumented"):
            work.run(*command)
        else:
            work.run(*how.wrapper, *command, *how.flags, *SEARCH, *how.link)

    def run(self, work, settings):
        """Returns what it printed. A child that outlives it would hold a pipe open, not a file."""
        output, errors = work.path / "stdout", work.path / "stderr"
        with output.open("w") as out, errors.open("w") as err:
            program = subprocess.Popen(["./prog"], cwd=work.path, env=environment(**settings),
                                       stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                       start_new_session=True)
        try:
            program.wait(TIMEOUT)
        finally:
            if program.returncode is None:
                os.killpg(program.pid, signal.SIGKILL)
                program.wait()
        assert errors.read_text() == ""
        assert program.returncode == int((self.lines("expect exit") or [0])[0])
        return output.read_text().splitlines()

    def mistakes(self, work, printed, is_exact, mode=None):
        profile = Profile(work.run(ANALYZER, "--format", "json", "trace.bin").stdout)
        profile.check_consistency()
        counts = dict(line.split()[1:] for line in printed if line.startswith("count "))
        names = [function["name"] for function in profile.functions]
        look_ups = {
            "calls": lambda name: profile.calls[name],
            "edge": lambda caller, name: profile.edges[None if caller == "-" else caller, name],
            "entries": names.count,
        }
        if not profile.data["complete"]:
            yield f"incomplete: {profile.data['warnings']}"
        for kind, look_up in look_ups.items() if is_exact else ():
            for *subject, wanted in self.words(f"expect {kind}"):
                wanted = int(counts[subject[-1]] if wanted == "printed" else wanted)
                if look_up(*subject) != wanted:
                    yield f"{kind} {' '.join(subject)}: {look_up(*subject)}, not {wanted}"
        for line in self.lines("expect stdout"):
            if line not in printed:
                yield f"no {line!r} in {printed}"
        has_timeline = mode is not None and "CPROF_TIMELINE" in mode.settings
        if has_timeline and self.name not in WITHOUT_WHOLE_TIMELINE:
            # On a timeline, a tail call is not inside its caller.
            yield from disagreements(work, profile, mode.compilation != OPTIMIZED)
        for most in self.lines("expect bytes") if not has_timeline else ():
            if (size := (work.path / "trace.bin").stat().st_size) > int(most):
                yield f"{size} bytes of trace"


CASES = [Case(path) for path in sorted((TESTS / "cases").glob("*.c*"))]


def executables():
    for case in CASES:
        for how in dict.fromkeys(mode.compilation for mode in MODES):
            for build in how.builds:
                modes = [mode for mode in MODES if mode.compilation == how
                         and build in mode.builds and case.name not in how.unsuited]
                if modes:
                    yield pytest.param(case, build, modes,
                                       id=f"{case.name}-{how.name}-{build.replace(' ', '')}")


@pytest.mark.parametrize("case, build, modes", executables())
def test_case(work, case, build, modes):
    """Where there are several modes, each must also keep clear of the files of the one before."""
    case.compile(work, build, modes[0].compilation)
    mistakes = [f"{mode.name}: {mistake}" for mode in modes
                for mistake in case.mistakes(work, case.run(work, mode.settings),
                                             mode.is_exact, mode)]
    assert not mistakes, "\n".join(mistakes)


def test_every_case_expects_something():
    assert CASES
    assert [case.name for case in CASES if not case.lines("expect (?:calls|edge)")] == []
