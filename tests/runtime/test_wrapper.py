"""cprof-cc and cprof-c++, and the hooks that they choose."""
import pytest

from support import PREFIX, TESTS
from support.variants import check_compiled_by

CC, CXX = PREFIX / "bin/cprof-cc", PREFIX / "bin/cprof-c++"
PROGRAMS = TESTS / "programs/modes"
TIMINGS = ["cycles", "samples", "none"]


def check_layers(work):
    work.run("./layers")
    profile = work.profile()
    assert profile.edges["store::Table::scan", "leaf"] == 20
    assert not list(work.path.rglob("gmon.out"))


@pytest.mark.parametrize("compiler", ["g++", "clang++", "env g++"])
@pytest.mark.parametrize("flags", ["-O2", "-O2 -flto", "-O2 -static", "-O2 -no-pie -fno-pie",
                                   "-O2 -fno-plt -fcf-protection"])
def test_compiling_and_linking_apart_and_at_once(work, compiler, flags):
    flags = [*flags.split(), "-Wall", "-Werror"]
    work.run(CXX, *flags, "-c", PROGRAMS / "layers.cc", CPROF_CXX=compiler)
    for source in ("layers.o", PROGRAMS / "layers.cc"):
        assert work.run(CXX, *flags, source, "-o", "layers", CPROF_CXX=compiler).stderr == ""
        check_compiled_by(compiler, work.path / "layers")
        check_layers(work)


def test_questions_pass_through_and_mistakes_are_named(work):
    *theirs, own = work.run(CC, "--version").stdout.splitlines()
    assert theirs == work.run("cc", "--version").stdout.splitlines()
    assert own.startswith("cprof-cc ")
    assert "CPROF_CC" in work.run(CC, "-c", "x.c", status=1, CPROF_CC="no-such-compiler").stderr
    assert "CPROF_CC" in work.run(CC, "-c", "x.c", status=1, CPROF_CC=CC).stderr
    assert "gprof" in work.run(CC, "-pg", "-c", "x.c", status=1).stderr


def test_the_users_own_hook_flag_stands(work):
    work.run(CC, "-O2", "-finstrument-functions", TESTS / "cases/inlined_functions.c", "-o", "prog")
    work.run("./prog")
    assert work.profile().edges["norm", "square"] == 2000


@pytest.mark.parametrize("settings", [
    *({"CPROF_TIME": timing} for timing in TIMINGS), {"CPROF_CLOCK": "monotonic"},
    {"CPROF_THROTTLE": 1}, {"CPROF_TIMELINE": 1}, {"CPROF_TIMELINE_MIN": "1ms"},
    {"CPROF_TIMELINE_DEPTH": 1}, {"CPROF_TIMELINE_DEPTH": 9}], ids=str)
def test_every_register_is_kept(work, settings):
    work.run(CC, "-O2", PROGRAMS / "registers.c", "-o", "prog", CPROF_CC="gcc")
    assert work.record("./prog", **settings).stdout == "wrong 0\n"
    profile = work.profile()
    if "CPROF_THROTTLE" in settings:
        assert any(function["throttled"] for function in profile.functions)
    else:
        assert profile.calls["on_x87"] == 300000


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-no-pie -fno-pie",
                                   "-fcf-protection -Wl,-z,ibtplt"])
def test_tail_calls_belong_to_the_function_that_jumped(work, flags, timing):
    source = PROGRAMS / "tails.c"
    work.run(CC, "-O2", "-DLIBRARY", "-shared", "-fPIC", source, "-o", "tails.so", CPROF_CC="gcc")
    work.run(CC, "-O2", "-fno-builtin", *flags.split(), source, "./tails.so", "-o", "prog",
             CPROF_CC="gcc")
    assert work.record("./prog", CPROF_TIME=timing).stdout == "1\n"
    profile = work.profile()
    assert profile.data["complete"]
    assert {edge: calls for edge, calls in profile.edges.items() if calls} == {
        (None, "main"): 1, ("main", "leaf"): 200,
        **{("main", name): 100 for name in ("near", "to_libc", "through_plt", "in_library",
                                            "by_table", "by_register", "sort", "compare")},
        **{(name, "leaf"): 100 for name in ("near", "by_table", "by_register")},
        ("through_plt", "in_library"): 100, ("sort", "compare"): 100,
        ("main", "is_even"): 1, ("is_even", "is_odd"): 2500000, ("is_odd", "is_even"): 2500000}


@pytest.mark.parametrize("timing", ["cycles", "samples"])
@pytest.mark.parametrize("linking", ["-pie", "-static", "-static-pie"])
def test_resolvers_nested_functions_and_time_after_a_tail_callee(work, linking, timing):
    work.run(CC, "-O2", linking, PROGRAMS / "corners.c", "-o", "prog", CPROF_CC="gcc")
    assert work.record("./prog", CPROF_TIME=timing).stdout == "45\n"
    profile = work.profile()
    (nested,) = [name for name in profile.calls if name.startswith("nested")]
    assert profile.edges["outer", nested] == profile.edges[nested, "leaf"] == 10
    assert profile["work"]["self_ns"] > 50000000


@pytest.mark.parametrize("flags", [[], ["-fno-optimize-sibling-calls"]], ids=str)
def test_durations_that_a_jump_into_libc_cuts_short_are_marked(work, flags):
    (work.path / "naps.c").write_text("""#include <unistd.h>
        __attribute__((noipa)) int nap(void) { return usleep(100000) + 1; }
        __attribute__((noipa)) int relay(void) { return usleep(100000); }
        int main(void) { return nap() + relay() - 1; }""")
    work.run(CC, "-O2", *flags, "naps.c", "-o", "prog", CPROF_CC="gcc")
    work.run("./prog", CPROF_TIMELINE=1)
    work.analyze("pack", "trace.bin", "-o", "kept.cprof")
    profile = work.profile("kept.cprof")
    assert profile["relay"]["durations_are_lower_bounds"] == (not flags)
    assert not profile["nap"]["durations_are_lower_bounds"]
    for view in "functions", "callers", "percentiles":
        assert ("tail call" in work.analyze("--view", view, "trace.bin").stdout) == (not flags)


def test_a_handler_can_unwind_from_any_instruction(work):
    work.run(CC, "-O0", PROGRAMS / "unwinds.c", "-o", "prog", CPROF_CC="gcc")
    work.run("./prog")
    profile = work.profile()
    assert profile.calls["watch"] >= 300 and profile.calls["inner"] == profile.calls["outer"]


def test_a_header_is_precompiled_without_linking(work):
    (work.path / "all.h").write_text("int answer();\n")
    work.run(CXX, "-x", "c++-header", "all.h", "-o", "all.h.gch")
    assert (work.path / "all.h.gch").stat().st_size > 0
