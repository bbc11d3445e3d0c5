"""cprof.h: pausing, regions, marks, counters, thread names and generated code."""
import pytest

from support import BUILDS, PREFIX, ROOT, TESTS, Workspace

MS = 1_000_000


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("api")).build("api/scenes.c")


def callers_of(profile, name):
    return {caller: calls for (caller, callee), calls in profile.edges.items()
            if callee == name and calls}


def test_a_pause_is_in_no_calls_time(work, scenes):
    work.run(scenes, "pause")
    profile = work.profile()
    (thread,) = profile.data["threads"]
    assert thread["paused_ns"] >= 199 * MS
    assert 19 * MS <= profile["pause_inside"]["total_ns"] <= thread["wall_ns"] - 199 * MS
    assert profile["pause_inside"]["max_ns"] <= thread["wall_ns"] - 199 * MS


def test_samples_in_a_pause_are_left_out(work, scenes):
    work.record(scenes, "pause", CPROF_TIME="samples")
    assert 0 < work.profile()["pause_inside"]["total_ns"] < 100 * MS  # of CPU time, not the clock's


def test_starting_paused(work, scenes):
    work.run(scenes, "pause", CPROF_PAUSED=1)
    assert +work.profile().edges == {("pause_inside", "leaf"): 1}


def test_marks_counters_and_thread_names(work, scenes):
    work.run(scenes, "gauges")
    data = work.profile().data
    assert [(mark["name"], mark["count"]) for mark in data["marks"]] == [("tick", 2000)]
    assert [[counter[key] for key in ("name", "count", "last", "min", "max")]
            for counter in data["counters"]] == [["depth", 2000, 7, -499, 499]]
    assert {thread["name"] for thread in data["threads"]} == {
        "first", "a name of more than fifteen bytes"}


@pytest.mark.parametrize("settings", [{}, {"CPROF_TIME": "none"}, {"CPROF_RECORDS": 2}])
def test_an_interpreters_functions(work, scenes, settings):
    work.record(scenes, "interpret", **settings)
    assert +work.profile().edges == {
        (None, "interpret"): 1, ("interpret", "outer"): 51, ("outer", "inner"): 50,
        ("inner", "inner"): 50 * 199, ("inner", "leaf"): 50, ("interpret", "newer"): 50,
        ("interpret", "(unknown code)"): 1, ("interpret", "leaf"): 1}
    assert (work.path / "trace.bin").stat().st_size < 8192


@pytest.mark.parametrize("timing", ["cycles", "samples"])
def test_generated_code_keeps_its_records_when_moved(work, timing):
    work.build(ROOT / "examples/jit.c")
    assert work.record("./prog", CPROF_TIME=timing).stdout == "800 results\n"
    profile = work.profile()
    assert profile["script:render"]["kind"] == "generated"
    assert callers_of(profile, "script:render") == {"run": 400}
    assert callers_of(profile, "store_result") == {"script:render": 400, "script:update": 400}
    if timing == "samples":  # which no other load on the machine can add to
        assert profile["script:render"]["self_ns"] > profile.data["total_ns"] / 2


def test_a_forked_child_keeps_the_names(work, scenes):
    work.run(scenes, "forks")
    profile = work.profile()
    assert +profile.edges == {(None, "forks"): 1, ("forks", "family"): 1,
                              ("family", "inherited"): 1, ("inherited", "leaf"): 1}
    assert [mark["count"] for mark in profile.data["marks"]] == [1, 1]


def test_regions_in_signal_handlers(work, scenes):
    rounds, signals = map(int, work.run(scenes, "interrupted").stdout.split())
    profile = work.profile()
    assert callers_of(profile, "in handler") == {"on_alarm": signals}
    assert callers_of(profile, "busy") == {"interrupted": rounds}
    assert callers_of(profile, "leaf") == {"busy": rounds}


def test_regions_stay_with_their_stacks(work, scenes):
    work.run(scenes, "switches")
    assert callers_of(work.profile(), "leaf") == {"home": 10, "away": 9, None: 1}


def test_odd_names(work, scenes):
    work.run(scenes, "names")
    profile = work.profile()
    assert profile.calls["(unnamed)"] == 2 and profile.calls["x" * 1024] == 1
    assert callers_of(profile, "leaf") == {"odd_names": 1}
    assert "\033" not in work.analyze("trace.bin").stdout


@pytest.mark.parametrize("build", BUILDS)
def test_exceptions_end_regions(work, build):
    work.build("api/throws.cc", build=build)
    work.run("./prog")
    profile = work.profile()
    assert callers_of(profile, "fail") == {"phase": 100}
    assert callers_of(profile, "attempt") == callers_of(profile, "after") == {"all": 100}


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "clang -std=c11", "g++ -xc++ -std=c++98",
                                      "clang++ -xc++ -std=c++20"])
@pytest.mark.parametrize("disabled", [False, True])
def test_the_header_is_quiet(work, compiler, disabled):
    (work.path / "use.c").write_text(
        '#include <cprof.h>\nint main(void) { CPROF_REGION("a"); CPROF_REGION("b"); return 0; }\n')
    work.run(*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-c",
             f"-I{PREFIX}/include", *["-DCPROF_DISABLE"] * disabled, "use.c")
    assert ("cprof" in work.run("nm", "use.o").stdout) != disabled


def test_disabled_it_needs_no_library(work):
    work.build(TESTS / "programs/api/scenes.c", "-DCPROF_DISABLE", build="gcc -O0", hooks=(),
               link=())
    work.run("./prog", "interpret")
    assert "cprof" not in work.run("nm", "prog").stdout
    assert not (work.path / "trace.bin").exists()
