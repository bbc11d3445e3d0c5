"""Generated code in a forked child goes by its ancestors' perf maps, and not past an exec."""
import os

import pytest

from support.builds import made_once
from support.control import CPROF, started
from support.needs import need_perf_events


@pytest.fixture
def programs(tmp_path_factory):
    def fill(shared):
        shared.build("names/generations.c")
        shared.build("names/generations.c", output="plain", hooks=(), link=())
    return made_once(tmp_path_factory, "generations", fill)


def generated(profile):
    return [function["name"] for function in profile.functions if function["kind"] == "generated"]


@pytest.mark.parametrize("program, timing", [("prog", ["--time=samples"]), ("prog", ["--light"]),
                                             ("plain", [])], ids=["samples", "light", "no hooks"])
@pytest.mark.parametrize("steps, name", [
    ("wfr", "before_fr"), ("wfffr", "before_fffr"), ("wfwfr", "before_fr"), ("wfwr", "before_r"),
    ("wfdsr", "before_fdsr"), ("wfxr", None), ("wsxr", None), ("rxsw", None), ("xwr", "before_r")])
def test_whose_map_names_the_code(work, programs, program, timing, steps, name):
    maps = work.run(CPROF, "run", *timing, "--", "sh", "-c", '"$@" | cat', "sh",
                    programs / program, steps).stdout.split()
    try:
        profile = work.profile()
    finally:
        for path in maps:
            os.unlink(path)
    assert generated(profile) == [name] * bool(name)
    assert profile[name or "[unknown]"]["self_ns"] > 0


def test_a_map_may_be_older_than_an_attach_but_not_than_the_process(work, programs):
    need_perf_events()
    with started(work, programs / "plain", "w" + "s" * 22 + "p" + "r" * 1000) as process:
        path = process.stdout.readline().decode().strip()
        try:
            process.stdout.readline()
            work.run(CPROF, "attach", process.pid, "--duration", "200ms")
            assert len(generated(work.profile())) == 1
            os.utime(path, (os.stat(path).st_mtime - 600,) * 2)
            assert not generated(work.profile())
        finally:
            os.unlink(path)
