"""What a test needs of the machine. Without it the test is skipped, which in CI is a failure.

Generate every cell of a matrix whatever the machine has, and ask here from inside the test.
"""
import ctypes
import os
import platform
import shutil
import struct
from unittest import SkipTest  # pytest takes it for its own, and fuzz_seeds runs without pytest


def need(*tools):
    """Each is a command on PATH, or a file's absolute path."""
    for tool in map(str, tools):
        if not (os.path.exists(tool) if os.path.isabs(tool) else shutil.which(tool)):
            raise SkipTest(f"{tool} is missing: `scripts/setup test` installs it")


def need_tools_of(command, settings):
    """The program, the linker and the compilers that a command names, if not by their paths."""
    names = [command[0], *(settings.get(name, "") for name in ("CC", "CPROF_CC", "CPROF_CXX"))]
    names += [word.replace("-fuse-ld=", "ld.") for word in command if word.startswith("-fuse-ld=")]
    need(*(name for name in map(str, names) if name and not {"/", " "} & set(name)))


def need_prefix(variable, contents):
    if not os.environ.get(variable):
        raise SkipTest(f"{variable} names no prefix with {contents}: see .ci/run")
    return os.environ[variable]


def need_libdwarf2():
    return need_prefix("CPROF_TEST_LIBDWARF2", "libdwarf 2.x")


def need_compiler(name):
    """Its command. "current-gcc" and "current-g++" are those in CPROF_TEST_GCC."""
    if name.startswith("current-"):
        prefix = need_prefix("CPROF_TEST_GCC", "a current gcc")
        return f"{prefix}/bin/{name.removeprefix('current-')}"
    need(name)
    return name


def need_perf_events():
    """Asks the kernel: a runtime that wrongly fell back on its timer must not excuse itself."""
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, size, task_clock, exclude_kernel = 1, 64, 1, 1 << 5
    attributes = struct.pack("=IIQ24xQ16x", software, size, task_clock, exclude_kernel)
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.syscall(perf_event_open, attributes, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor < 0:
        raise SkipTest(f"the kernel refuses perf events: {os.strerror(ctypes.get_errno())}")
    os.close(descriptor)
