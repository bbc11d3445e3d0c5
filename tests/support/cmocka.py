"""Runs a cmocka program, whose exit status does not tell a skipped test from a passed one."""
import re

import pytest


def run_cmocka(work, program):
    done = work.run(program)
    if skipped := re.findall(r"^\[  SKIPPED \] (\w+)$", done.stdout + done.stderr, re.M):
        pytest.skip(f"{program.name} skipped {', '.join(dict.fromkeys(skipped))}")
    assert re.search(r"\[  PASSED  \] [1-9]", done.stderr)
