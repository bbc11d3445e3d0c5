"""Values from the real runtime, read back from the export: each is right or unknown, never wrong.

test_describer.py holds the generator's answers to gdb's.
"""
import platform

import pytest

from watch import corpus

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64",
                                reason="other machines record no values")


def least_share_known(how, kind):
    """The generator has many constants and unused arguments, which optimisers remove."""
    if "-O0" in how:
        return 0.85
    return 0.5 if "clang" in how and kind == "argument" else 0.7


@pytest.mark.parametrize("language, how", corpus.CELLS)
def test_values_equal_the_generators(work, language, how):
    found = corpus.measure(work, 1, language, how, 60 if language == "c" else 30)
    counts, wrong = found["default"]
    assert wrong == [] and found["light"] == (counts, [])
    for kind in "argument", "result":
        known, unknown = counts[kind, "equal"], counts[kind, "unknown"]
        assert known >= max(10, least_share_known(how, kind) * (known + unknown)), counts
