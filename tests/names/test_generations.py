"""Generated code in a forked child goes by its ancestors' perf maps, and not past an exec."""
import os

import pytest

from support.builds import made_once
from support.control import CPROF


@pytest.mark.parametrize("timing", ["samples", "light"])
@pytest.mark.parametrize("steps, name", [
    ("wfr", "before_fr"), ("wfffr", "before_fffr"), ("wfwfr", "before_fr"), ("wfwr", "before_r"),
    ("wfdsr", "before_fdsr"), ("wfxr", None), ("wsxr", None), ("rxsw", None), ("xwr", "before_r")])
def test_whose_map_names_the_code(work, tmp_path_factory, timing, steps, name):
    program = made_once(tmp_path_factory, "generations",
                        lambda shared: shared.build("names/generations.c")) / "prog"
    maps = work.run(CPROF, "run", "--time", timing, "--", "sh", "-c", '"$@" | cat', "sh", program,
                    steps).stdout.split()
    try:
        profile = work.profile()
    finally:
        for path in maps:
            os.unlink(path)
    generated = [function["name"] for function in profile.functions
                 if function["kind"] == "generated"]
    assert generated == [name] * bool(name)
    assert profile[name or "[unknown]"]["self_ns"] > 0
