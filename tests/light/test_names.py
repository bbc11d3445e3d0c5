"""cprof.h in light mode."""
import pytest

from support import PREFIX, ROOT
from support.needs import need_perf_events
from support.stacks import LIGHT, built_once, is_about, stacks, under

PART_MS, OFTEN = 60, 100000
PATHS = """
    main;before_any main;serve;request main;serve;request;reply;work main;serve;after
    main;through_helpers;phase;work main;overlap;second;work main;descend;level;work
    main;jump;after main;switching;waiting;after in_fiber;task;work main;interpret;script;helper
    main;interpret;after main;run_machine_code;compiled""".split()


@pytest.mark.parametrize("compiler, outside", [("gcc", False), ("gcc", True), ("clang", False)])
def test_names_are_counted_and_stand_in_sampled_paths(work, tmp_path_factory, compiler, outside):
    if outside:
        need_perf_events()
    program = built_once(tmp_path_factory, "named_scenes.cc", compiler=compiler)
    work.run(*LIGHT * outside, program, CPROF_TIME="light")
    times, profile = stacks(work), work.profile()
    assert all(times[path] > 0 for path in PATHS), times
    assert is_about(sum(times[path] for path in PATHS) / len(PATHS), PART_MS), times
    assert sum(ms for path, ms in times.items()
               if path not in PATHS and "often" not in path) < 2 * PART_MS, times
    assert [profile.calls[name] for name in ("brief", "level", "doomed")] == [OFTEN, 100, 2]
    assert profile.edges["serve", "request"] == profile.edges["serve", "work"] == 1
    assert profile.calls["script"] == profile.calls["helper"] == 1
    assert [thread["name"] for thread in profile.data["threads"]] == ["player"]
    marks = work.analyze("--view", "marks", "trace.bin").stdout
    assert f"{OFTEN:,}" in marks and f"{OFTEN - 1:,}" in marks


def test_machine_code_that_announces_itself_is_named_though_its_stack_is_cut(work):
    work.run(PREFIX / "bin/cprof-cc", "-O2", ROOT / "examples/jit.c", "-o", "jit")
    work.run(*LIGHT, "./jit")
    assert under(stacks(work), "[cut]", "script:render") > 0
    assert work.profile().calls["script:render"] == 400
