"""Builds the programs of programs/attribution, which spend known amounts of CPU time.

They measure it on their threads' CPU clocks, so a busy machine changes only their waiting.
"""
import pytest

from support import PREFIX, SEARCH, TESTS

PROGRAMS = TESTS / "programs/attribution"
MS = 1_000_000
# A compiler, and whether cprof-cc chooses its hooks.
HOOKS = ["gcc wrapper", "gcc flag", "clang wrapper", "clang flag"]


def build(work, source, *flags, hooks="gcc wrapper", output="prog"):
    compiler, kind = hooks.split()
    is_cxx = source.endswith(".cc")
    compiler = {"gcc": "g++", "clang": "clang++"}[compiler] if is_cxx else compiler
    common = ["-O2", "-pthread", PROGRAMS / source, "-o", output, *flags]
    if kind == "flag":
        work.run(compiler, "-g", "-finstrument-functions", *common, *SEARCH, "-lcprof")
    else:
        work.run(PREFIX / ("bin/cprof-c++" if is_cxx else "bin/cprof-cc"), *common,
                 CPROF_CC=compiler, CPROF_CXX=compiler)


def run_known(work, *command, **settings):
    """Runs a program until it has spent the amounts that it meant to: see `burn` in known.h."""
    overshot = work.path / "overshot"
    for _ in range(10):
        overshot.unlink(missing_ok=True)
        done = work.record(*command, **settings)
        if not overshot.exists():
            return done
    pytest.fail("the thread's CPU clock jumped in every run")


def about(milliseconds, within=0.05):
    return pytest.approx(milliseconds * MS, rel=within)
