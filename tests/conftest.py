"""Fixtures. Tests use cprof as a user does: from an installed copy, which scripts/test makes."""
import signal

import pytest

from support.builds import made_once
from support import Workspace

# A script's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def compiled(tmp_path_factory):
    """Gives the executable of a source in programs/probes. Each is built once for all tests."""
    def find(source, *flags, **how):
        name = "".join(letter for letter in f"{source}{flags}{how}" if letter.isalnum())
        return made_once(tmp_path_factory, name,
                         lambda work: work.build(f"probes/{source}", *flags, **how)) / "prog"
    return find
