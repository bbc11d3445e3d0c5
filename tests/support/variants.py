"""Checks that a variant of a test took effect. One that did not only repeats the default."""
import functools
import re
import struct
import subprocess
from pathlib import Path

from support.trace_writer import BUFFERED, COUNTS, CYCLES, FILTERED, LIGHT, SAMPLES

MONOTONIC, HAS_TIMELINE = 1, 1
NUMBERS_AT = {"RECORDS": 68, "HZ": 152, "TIMELINE_DEPTH": 176, "TIMELINE_RING": 180}
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def header_field(trace, offset, layout):
    """See struct trace_header in include/trace_format.h."""
    with open(trace, "rb") as file:
        return struct.unpack_from("<" + layout, file.read(256), offset)[0]


def is_in_batches(trace):
    return bool(header_field(trace, 60, "I") & BUFFERED)


def check_settings(trace, settings):
    """The trace's header has these settings. It does not tell of CPROF_THROTTLE."""
    given = {name.removeprefix("CPROF_"): str(value) for name, value in settings.items()}
    field = functools.partial(header_field, trace)
    timing = given.get("TIME", "samples" if "EVENT" in given else "cycles")
    assert field(67, "B") == {"cycles": CYCLES, "samples": SAMPLES, "none": COUNTS,
                              "light": LIGHT}[timing]
    assert field(128, "24s").rstrip(b"\0").decode() == given.get("EVENT", "")
    assert bool(field(60, "I") & FILTERED) == bool(given.keys() & {"INCLUDE", "EXCLUDE", "DEPTH"})
    assert bool(field(156, "I") & HAS_TIMELINE) == any("TIMELINE" in name for name in given)
    number, unit = re.fullmatch(r"(\d+)(\w+)", given.get("TIMELINE_MIN", "0ns")).groups()
    assert field(168, "Q") == int(number) * NANOSECONDS[unit]
    for name in given.keys() & NUMBERS_AT.keys():
        assert field(NUMBERS_AT[name], "I") == int(given[name]), name
    if given.get("CLOCK") == "monotonic":
        assert field(66, "B") == MONOTONIC


@functools.cache
def signature_of(compiler):
    version = subprocess.check_output([*compiler.split(), "-dumpversion"]).strip()
    maker = rb"clang version " if "clang" in Path(compiler).name else rb"GCC: \([^)]*\) "
    return re.compile(maker + re.escape(version))


def check_compiled_by(compiler, binary):
    """By its .comment section. The system's gcc is in every program's, for its start-up code."""
    assert signature_of(compiler).search(binary.read_bytes()), f"{binary} is not by {compiler}"


def injecting(call, fault):
    """Goes before a command, and makes a system call fail. See `was_injected`."""
    return ["strace", "-f", "--seccomp-bpf", "-o", "strace.log", "-e", f"trace={call}",
            "-e", f"inject={call}:{fault}"]


def was_injected(work, mark="(INJECTED)"):
    return mark in (work.path / "strace.log").read_text()


def on_file_system(magic):
    """Goes before a program, whose open files then seem to be on a file system of this kind."""
    return ["strace", "-o", "calls", "-e",
            f"inject=fstatfs:poke_exit=@arg2={struct.pack('<Q', magic).hex()}"]
