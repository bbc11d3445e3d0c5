"""The settings that light mode cannot serve, and those that it can."""
import re

import pytest

from support import PREFIX
from support.builds import EVERYTHING, PROBES
from support.stacks import LIGHT, built_once

REFUSED = [("--include=main", "CPROF_INCLUDE", "main"), ("--exclude=sort", "CPROF_EXCLUDE", "sort"),
           ("--depth=1", "CPROF_DEPTH", "1"), ("--throttle", "CPROF_THROTTLE", "1"),
           ("--timeline", "CPROF_TIMELINE", "1"),
           ("--timeline-min=1us", "CPROF_TIMELINE_MIN", "1us"),
           ("--heap", "CPROF_WANTS_HEAP", "1"), ("--locks", "CPROF_WANTS_LOCKS", "1")]


@pytest.mark.parametrize("option, variable, value", REFUSED)
def test_the_command_refuses_and_the_runtime_goes_on_without(work, tmp_path_factory, option,
                                                             variable, value):
    program = built_once(tmp_path_factory, "timer_scenes.c")
    refusal = work.run(*LIGHT[:2], option, *LIGHT[2:], program, status=2).stderr
    assert re.search(rf"cannot serve {option.partition('=')[0]}: .* with --time \w+", refusal)
    assert not list(work.path.iterdir())

    errors = work.run(program, "sort", CPROF_TIME="light", **{variable: value}).stderr
    assert errors.count("\n") == 1 and f"ignoring {variable}={value}" in errors
    profile = work.profile()
    assert profile.data["timing"] == "light" and profile.data["complete"]
    assert profile.edges["main", "sort"] == profile.edges["compare", "in_user"] == 1


def test_events_need_the_sampler_outside(work, tmp_path_factory):
    program = built_once(tmp_path_factory, "timer_scenes.c")
    (line,) = work.run(program, "sort", CPROF_TIME="light", CPROF_EVENT="cs").stderr.splitlines()
    assert "ignoring CPROF_EVENT=cs" in line and "cprof run --light" in line
    assert work.profile().data["metrics"] == ["time", "calls", "cpu", "wait"]


def test_line_counts_work_and_linked_wrappers_stay_idle(work):
    work.run(PREFIX / "bin/cprof-cc", "--coverage-lines", "-pthread", EVERYTHING, "-o", "prog",
             *PROBES)
    work.run("./prog", CPROF_TIME="light")
    profile = work.profile()
    assert profile.data["complete"] and profile.calls["allocate"] == 7
    assert not {"alloc_bytes", "lock_waits"} & profile["allocate"].keys()
    line = EVERYTHING.read_text().partition("// runs 7 times")[0].count("\n") + 1
    assert f"\nDA:{line},7\n" in work.analyze("--format", "lcov", "trace.bin").stdout
