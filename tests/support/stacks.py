"""For the tests of light mode's sampled stacks, with programs that use programs/light/burn.h."""
import re
from collections import Counter

from support import PREFIX, TESTS
from support.builds import made_once

PROGRAMS = TESTS / "programs/light"
LIGHT = [PREFIX / "bin/cprof", "run", "--light", "--"]


def built_once(tmp_path_factory, source, *flags, compiler="gcc"):
    def build(work):
        is_cxx = source.endswith(".cc")
        work.run(PREFIX / "bin" / ("cprof-c++" if is_cxx else "cprof-cc"), "-O2", "-pthread",
                 PROGRAMS / source, "-o", "prog", *flags, CPROF_CC=compiler,
                 CPROF_CXX={"gcc": "g++", "clang": "clang++"}[compiler])

    name = "".join(letter for letter in f"{source}{flags}{compiler}" if letter.isalnum())
    return made_once(tmp_path_factory, name, build) / "prog"


def stacks(work, *arguments):
    """Milliseconds of CPU time by call path, less start-up code and clocks."""
    folded = work.analyze("--format", "folded", "--metric", "cpu", "--hide",
                          "^_|clock_gettime|vdso", *(arguments or ["trace.bin"])).stdout
    times = Counter()
    for line in folded.splitlines():
        path, ns = line.rsplit(" ", 1)
        # If a sample finds a shell's main too, each has a label, such as "main (bash)".
        times[re.sub(r"^main \([^;]*\)", "main", path)] += int(ns) / 1e6
    return times


def under(times, *functions):
    """The time of the paths that have these functions, in this order."""
    def has_all(path):
        frames = iter(path.split(";"))
        return all(function in frames for function in functions)

    return sum(ms for path, ms in times.items() if has_all(path))


def is_about(found_ms, wanted_ms):
    """On a crowded machine a thread can miss several of the kernel's ticks in a row."""
    return 0.5 * wanted_ms <= found_ms <= 1.5 * wanted_ms
