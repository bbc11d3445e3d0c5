"""Fixtures. Tests use cprof as a user does: from an installed copy, which scripts/test makes."""
import pytest

from support import Workspace


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
