"""The runtime cross-built for aarch64 and run under qemu; this machine's analyzer reads it."""
import pytest

from support import ROOT, TESTS, Workspace
import test_cases

COMPILER = "aarch64-linux-gnu-gcc"


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    build = tmp_path_factory.mktemp("aarch64")
    Workspace(build).run("make", "-C", ROOT, "runtime", f"BUILD={build}", f"CC={COMPILER}",
                         "CFLAGS=-O1", "WERROR=1", MAKEFLAGS="")
    return build / "lib"


@pytest.mark.parametrize("name", ["longjmp_frames", "signal_altstack", "coroutines_ucontext",
                                  "fork_both_work", "inlined_functions", "threads_exit_cancel",
                                  "variable_frames"])
def test_case(work, library, name):
    case = test_cases.Case(TESTS / f"cases/{name}.c")
    work.run(COMPILER, "-O2", "-g", "-pthread", "-finstrument-functions", case.path, "-o", "prog",
             f"-L{library}", f"-Wl,-rpath,{library}", "-lcprof")
    printed = work.run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "./prog").stdout
    assert not list(case.mistakes(work, printed.splitlines(), is_exact=True))
