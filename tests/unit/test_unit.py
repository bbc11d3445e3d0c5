"""Runs the cmocka programs of tests/unit, which are built under ASan and UBSan."""
import re

import pytest

from support import BUILD, TESTS


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/test_*.c")))
def test_unit(work, name):
    assert re.search(r"\[  PASSED  \] [1-9]", work.run(BUILD / "unit" / name).stderr)
