"""Builds, runs and judges the programs in cases/.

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

In light mode a caller is the code that made the call. So a callback or a signal handler may have
a caller without hooks, or none; and a region is neither a caller nor called by another region.
"""
import os
import re
import signal
import subprocess
from collections import Counter
from dataclasses import dataclass

from support.needs import need
from support import ANALYZER, BUILDS, SEARCH, TESTS, TIMEOUT, Profile, environment
from support.timelines import disagreements
from support.variants import check_settings

# The first two empty a child's environment. The third forks between a call's event and its count.
WITHOUT_WHOLE_TIMELINE = ("exec_chain", "spawn_children", "fork_in_handler")


@dataclass(frozen=True)
class Compilation:
    name: str
    flags: tuple = ("-finstrument-functions",)
    wrapper: tuple = ()  # goes before the compiler's name
    link: tuple = ("-lcprof",)
    builds: tuple = tuple(BUILDS)
    unsuited: tuple = ()  # names of cases


INSTRUMENTED = Compilation("instrumented")


def leeway(profile, kind, *subject):
    """How many of an edge's calls may have another caller."""
    if profile.data["timing"] != "light" or kind != "edge":
        return 0
    caller, callee = subject
    if caller in {one["name"] for one in profile.functions if one.get("kind") == "region"}:
        return profile.calls[callee]
    hooked = {one["name"] for one in profile.functions if one["counted"]}
    from_outside = Counter()
    for (other, name), calls in profile.edges.items():
        from_outside[name] += calls * (other not in hooked and (other or "-") != caller)
    return from_outside[callee]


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
        need(compiler)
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

    def run(self, work, settings, launcher=()):
        """Returns what it printed. A child that outlives it would hold a pipe open, not a file."""
        output, errors = work.path / "stdout", work.path / "stderr"
        with output.open("w") as out, errors.open("w") as err:
            program = subprocess.Popen([*launcher, "./prog"], cwd=work.path,
                                       env=environment(**settings), stdin=subprocess.DEVNULL,
                                       stdout=out, stderr=err, start_new_session=True)
        try:
            program.wait(TIMEOUT)
        finally:
            if program.returncode is None:
                os.killpg(program.pid, signal.SIGKILL)
                program.wait()
        assert errors.read_text() == ""
        assert program.returncode == int((self.lines("expect exit") or [0])[0])
        check_settings(work.path / "trace.bin", settings)
        return output.read_text().splitlines()

    def mistakes(self, work, printed, is_exact, settings={}, has_tail_calls=False):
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
                if not 0 <= wanted - look_up(*subject) <= leeway(profile, kind, *subject):
                    yield f"{kind} {' '.join(subject)}: {look_up(*subject)}, not {wanted}"
        for line in self.lines("expect stdout"):
            if line not in printed:
                yield f"no {line!r} in {printed}"
        has_timeline = "CPROF_TIMELINE" in settings
        if has_timeline and self.name not in WITHOUT_WHOLE_TIMELINE:
            # On a timeline, a tail call is not inside its caller.
            yield from disagreements(work, profile, not has_tail_calls)
        # In the loader and the kernel, where a few samples always fall.
        room_for_samples = 32768 * (profile.data["timing"] == "light")
        for most in self.lines("expect bytes") if not has_timeline else ():
            if (size := (work.path / "trace.bin").stat().st_size) > int(most) + room_for_samples:
                yield f"{size} bytes of trace"


CASES = [Case(path) for path in sorted((TESTS / "cases").glob("*.c*"))]


def case_named(name):
    (case,) = [case for case in CASES if case.name == name]
    return case
