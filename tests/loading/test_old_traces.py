"""traces/ holds a trace from a real run for each version of the format. Never replace one."""
import re
from collections import Counter

import pytest

from support import ROOT, TESTS

LATEST = int(re.search(r"TRACE_VERSION\W+(\d+)", (ROOT / "include/trace_format.h").read_text())[1])


@pytest.mark.parametrize("version", range(1, LATEST + 1))
def test_is_read_without_its_binary(work, version):
    profile = work.profile(TESTS / f"traces/version-{version}.bin")
    assert profile.data["complete"]
    assert len(profile.data["threads"]) == 3
    assert all(name.startswith("prog+0x") for name in profile.calls)
    main, worker, fibonacci, leaf = sorted(profile.calls, key=profile.calls.get)
    assert profile.edges == Counter({(None, main): 1, (None, worker): 2, (worker, leaf): 1000,
                                     (main, fibonacci): 1, (fibonacci, fibonacci): 176})
