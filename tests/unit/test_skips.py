"""Each way for a test to drop out is a skip with its reason, and in CI a failure."""
import re
import shutil
import sys

import pytest

from support import TESTS

DROPPING_OUT = """
import pytest
from support.cmocka import run_cmocka
from support.needs import need_compiler

def test_nothing_is_missing(work): work.run("true")
def test_tool(work): work.run("absent-tool")
def test_linker(work): work.run("gcc", "-fuse-ld=absent")
def test_prefix(): need_compiler("current-gcc")
def test_cmocka(work):
    run_cmocka(work, work.build(__file__[:-2] + "c", hooks=(), link=["-lcmocka"]))
@pytest.mark.parametrize("cell", [])
def test_matrix(cell): pass
@pytest.mark.xfail(reason="known fault")
def test_fault(): assert False
"""
CMOCKA = f"""
#include "{TESTS}/unit/unit.h"
UNIT_TEST(runs) {{}}
UNIT_TEST(drops_out) {{ skip(); }}
int main(void) {{
    const struct CMUnitTest tests[] = {{cmocka_unit_test(runs), cmocka_unit_test(drops_out)}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}}
"""
REASONS = ["absent-tool is missing", "ld.absent is missing", "CPROF_TEST_GCC names no prefix",
           "prog skipped drops_out", "empty parameter set", "known fault", "no such module"]


@pytest.mark.parametrize("is_strict, totals", [(0, "1 passed, 6 skipped, 1 xfailed"),
                                               (1, "5 failed, 1 passed, 2 errors")])
def test_no_test_drops_out_unseen(work, is_strict, totals):
    shutil.copy(TESTS / "conftest.py", work.path)
    (work.path / "test_some.py").write_text(DROPPING_OUT)
    (work.path / "test_some.c").write_text(CMOCKA)
    (work.path / "test_whole.py").write_text(
        "import pytest\npytest.importorskip('absent', reason='no such module')")
    shown = work.run(sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors",
                     "--basetemp=scratch", status=is_strict, PYTHONPATH=TESTS, PYTEST_ADDOPTS="",
                     CPROF_TEST_STRICT=is_strict).stdout
    assert [reason for reason in REASONS if reason not in shown] == []
    assert re.search(rf"^{totals} in ", shown, re.M), shown
