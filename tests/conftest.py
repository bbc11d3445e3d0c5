"""Fixtures. Tests use cprof as a user does: from an installed copy, which scripts/test makes.

No test drops out unseen. The summary gives the reason for each skip, and with CPROF_TEST_STRICT=1,
as in CI, each is a failure. pytest skips a test whose list of parameters is empty.
"""
import os
import shutil
import signal
import uuid

import pytest

pytest.register_assert_rewrite("support")

from support.builds import made_once  # noqa: E402
from support import Workspace  # noqa: E402

# A script's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test asks a server that it has not started itself.
for variable in [name for name in os.environ if name.startswith("DEBUGINFOD_")]:
    del os.environ[variable]

# A report fits itself to these. On Debian 13, pytest's workers inherit them from readline.
for variable in "COLUMNS", "LINES":
    os.environ.pop(variable, None)


def pytest_configure(config):
    config.option.reportchars += "sx"


def forbid_skip(report):
    if report.skipped and os.environ.get("CPROF_TEST_STRICT") == "1":
        expected_failure = vars(report).pop("wasxfail", None)
        reason = report.longrepr[2] if expected_failure is None else f"xfail: {expected_failure}"
        report.outcome, report.longrepr = "failed", f"CPROF_TEST_STRICT=1 allows no skip. {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


@pytest.fixture(scope="session", autouse=True)
def shared_cache_home(tmp_path_factory):
    """Keeps what the wider fixtures record out of the user's own cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache_home(tmp_path_factory, monkeypatch):
    """Each test has its own, so that none finds a binary that another has run."""
    path = tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4().hex}"
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    yield path
    shutil.rmtree(path, ignore_errors=True)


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
