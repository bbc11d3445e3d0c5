"""Drives tests/programs/control/servant.c, and reads streams as docs/trace-format.md says."""
import os
import select
import signal
import struct
import subprocess
import time
from contextlib import contextmanager, suppress

from support import PREFIX, TIMEOUT, Profile, Workspace, environment
from support.trace_writer import hash_of

CPROF = PREFIX / "bin/cprof"
FRAME_MAGIC = b"\x89cprof|1"
MS = 1_000_000


def build_servant(factory, **options):
    return Workspace(factory.mktemp("servant")).build("control/servant.c", **options)


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@contextmanager
def started(work, *command, settings=None, **options):
    """A process in a group of its own, which does not outlive the block."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "start_new_session": True} | options
    with subprocess.Popen([str(word) for word in command], cwd=work.path, bufsize=0,
                          env=environment(**settings or {}), **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()


def read_line(pipe):
    assert select.select([pipe], [], [], TIMEOUT)[0]
    return pipe.readline().decode()


class Servant:
    def __init__(self, process, answers):
        self.process, self.answers = process, answers
        self.pid = int(read_line(answers))

    def do(self, *commands):
        """Returns once they are done, with the pid of the process that is now waiting."""
        for command in commands:
            self.process.stdin.write(f"{command}\n".encode())
            pid = int(read_line(self.answers))
        return pid

    def finish(self):
        """Returns its standard error."""
        _, errors = self.process.communicate(timeout=TIMEOUT)
        assert self.process.returncode == 0, errors
        return errors.decode()


@contextmanager
def serving(work, *command, **options):
    with started(work, *command, **options) as process:
        yield Servant(process, process.stdout)


def ctl(work, *words, trace="trace.bin", status=0):
    done = work.run(CPROF, "ctl", trace, *words, status=status)
    return done.stdout if status == 0 else done.stderr


def shell(work, script, status=0, **settings):
    """With the installed commands on PATH, and the work directory as TMPDIR."""
    return work.run("bash", "-o", "pipefail", "-c", script, status=status, TMPDIR=work.path,
                    PATH=f"{PREFIX}/bin:{os.environ['PATH']}", **settings)


def span_of(work, *words):
    """A span has no least or greatest durations, which Workspace.profile would compare."""
    profile = Profile(work.analyze("--format", "json", *words).stdout)
    assert profile.data["total_ns"] == sum(function["self_ns"] for function in profile.functions)
    return profile


def calls_of(profile):
    """Without the regions that make a trace wide."""
    return {name: count for name, count in profile.calls.items() if count and name[0].isalpha()}


def split_frames(stream):
    frames = []
    while stream:
        magic, check, size = struct.unpack_from("<8sQ20xI", stream)
        frame, stream = stream[:40 + size], stream[40 + size:]
        assert magic == FRAME_MAGIC and check == hash_of(frame[16:]) and size <= 4032
        frames.append(frame)
    return frames


def make_frame(file, offset, sequence, contents):
    checked = struct.pack("<2Q2I", file, offset, sequence, len(contents)) + contents
    return FRAME_MAGIC + struct.pack("<Q", hash_of(checked)) + checked


def unpack_stream(stream):
    """The files that it holds."""
    files, counts = {}, {}
    for frame in split_frames(stream):
        file, offset, sequence, size = struct.unpack_from("<2Q2I", frame, 16)
        contents = files.setdefault(file, bytearray())
        assert sequence == counts.get(file, 0) and offset <= len(contents)
        counts[file] = sequence + 1
        contents[offset:offset + size] = frame[40:]
    return list(files.values())
