"""Runs the cmocka programs of tests/unit, which are built under ASan and UBSan."""
import pytest

from support.cmocka import run_cmocka
from support import BUILD, TESTS


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/test_*.c")))
def test_unit(work, name):
    run_cmocka(work, BUILD / "unit" / name)
