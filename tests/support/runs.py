"""For the tests of what becomes of a run's files."""
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import Workspace

IS_ROOT = os.geteuid() == 0
# Put before a command. Modes do not bind root, so it takes the part of another user.
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * IS_ROOT
STATIC = ("-static", "-lcprof")


@contextmanager
def open_workspace(*programs, mode=0o777):
    """A directory that every user can reach, as pytest's are not, with copies of `programs`."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, mode)
        for program in programs:
            shutil.copy(program, name)
        yield Workspace(Path(name))
        os.chmod(name, 0o700)


def mode_of(path):
    return path.stat().st_mode & 0o777


def only_warning(profile):
    (warning,) = profile.data["warnings"]
    return warning


def is_whole(profile):
    return profile.data["complete"] and not profile.data["warnings"]
