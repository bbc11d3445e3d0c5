"""For the tests of the heap and lock probes, whose programs are in programs/probes."""
from support import ANALYZER, PREFIX, TESTS, Profile

CPROF = PREFIX / "bin/cprof"
SOURCES = TESTS / "programs/probes"
CLANG_CXX17 = "clang -O0 -std=c++17"


def record(work, option, *command, status=0, **settings):
    """The profile of a run that cprof had nothing to say about."""
    done = work.run(CPROF, "run", *option.split(), "--", *command, status=status, **settings)
    assert done.stderr == ""
    profile = Profile(work.run(ANALYZER, "--format", "json", "trace.bin").stdout)
    profile.check_consistency()
    assert profile.data["complete"]
    return profile


def only_warning(work):
    """Why the report on trace.bin is incomplete."""
    data = work.profile().data
    (warning,) = [text for text in data["warnings"] if "normal exit" not in text]
    assert not data["complete"]
    return warning


def figures(profile, *keys):
    """By function, for those that have any: the value of one key, or a tuple for several."""
    return {function["name"]: values if len(keys) > 1 else values[0]
            for function in profile.functions
            if any(values := tuple(function[key] for key in keys))}


def line_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number
