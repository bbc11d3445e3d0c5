"""Runs each program in cases/ on each build and in each mode. See support/cases.py."""
from dataclasses import dataclass, field

import pytest

from support.cases import CASES, INSTRUMENTED, Compilation
from support import BUILDS, PREFIX


@dataclass
class Mode:
    name: str
    compilation: Compilation
    settings: dict = field(default_factory=dict)
    builds: tuple = tuple(BUILDS)
    is_exact: bool = True  # if not, only the program's own behaviour is checked
    launcher: tuple = ()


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
    *(Mode("samples", how, {"CPROF_TIME": "samples"}, builds=("gcc -O2", "clang -O0"))
      for how in (INSTRUMENTED, WRAPPED, OPTIMIZED)),
    *(Mode("none", how, {"CPROF_TIME": "none"}, builds=("gcc -O0", "clang -O2"))
      for how in (INSTRUMENTED, WRAPPED)),
    Mode("none", OPTIMIZED, {"CPROF_TIME": "none"}),
    *(Mode("throttled", how, {"CPROF_THROTTLE": 1}, builds=(build,), is_exact=False)
      for how, build in ((INSTRUMENTED, "gcc -O2"), (WRAPPED, "gcc -O0"), (OPTIMIZED, "gcc -O2"))),
    *(Mode("filtered", how, {"CPROF_EXCLUDE": "nothing_at_all"}, builds=("gcc -O2",))
      for how in (INSTRUMENTED, OPTIMIZED)),
    Mode("default", WRAPPED),
    Mode("default", OPTIMIZED),
    *(Mode(name, how, {"CPROF_TIME": "light"}, launcher=launcher)
      for how in (INSTRUMENTED, WRAPPED, OPTIMIZED)
      for name, launcher in (("light, timer", ()), ("light", (PREFIX / "bin/cprof", "run", "--")))),
    Mode("timeline", INSTRUMENTED, {"CPROF_TIMELINE": 1}, builds=("gcc -O2",)),
    Mode("timeline", OPTIMIZED, {"CPROF_TIMELINE": 1}),
]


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
                for mistake in case.mistakes(work, case.run(work, mode.settings, mode.launcher),
                                             mode.is_exact, mode.settings,
                                             mode.compilation == OPTIMIZED)]
    assert not mistakes, "\n".join(mistakes)


def test_every_case_expects_something():
    assert CASES
    assert [case.name for case in CASES if not case.lines("expect (?:calls|edge)")] == []
    kinds = {words[0] for case in CASES for words in case.words("expect")}
    assert kinds == {"calls", "edge", "entries", "stdout", "exit", "bytes"}


def test_every_mode_has_a_build_to_run_on():
    assert [mode for mode in MODES if not set(mode.builds) & set(mode.compilation.builds)] == []
