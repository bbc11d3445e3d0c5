"""The runtime cross-built for aarch64 and run under qemu; this machine's analyzer reads it."""
import re

import pytest

from support.builds import EVERYTHING, PROBES, check_everything, made_once, make
from support.cases import Compilation, case_named
from support.needs import need
from support.stacks import is_about, stacks, under
from support import TESTS

COMPILER = "aarch64-linux-gnu-gcc"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
MILLISECOND = 1000000
# qemu cannot execute another program, has a thread of its own, and ignores MADV_WIPEONFORK.
CASES = """
    before_and_after_main context_links context_migration coroutines_ucontext crash_segfault
    crash_sigkill dlopen_reuse errno_preserved exception_frames exit_deep fibers_named
    float_arguments fork_both_work inlined_functions libc_callbacks longjmp_alloca
    longjmp_between_sorts longjmp_frames longjmp_inlined_callback own_malloc
    recursion_mutual signal_altstack signal_jump_out tail_calls threads_exit_cancel
    threads_small_stack variable_frames""".split()


@pytest.fixture
def prefix(tmp_path_factory):
    need(COMPILER, "aarch64-linux-gnu-g++", QEMU[0])
    return made_once(tmp_path_factory, "aarch64", lambda work: make(
        work, "install-runtime", f"BUILD={work.path}/build", f"PREFIX={work.path}",
        f"CC={COMPILER}", "CFLAGS=-O1", "WERROR=1", f"EMULATOR={' '.join(QEMU)}"))


def build(work, prefix, source, *flags):
    work.run(prefix / "bin/cprof-cc", "-O2", "-pthread", TESTS / "programs" / source, "-o", "prog",
             *flags, CPROF_CC=COMPILER)


@pytest.mark.parametrize("name", CASES)
def test_case(work, prefix, name):
    case = case_named(name)
    wrapper = ("sh", "-c", 'exec "aarch64-linux-gnu-$0" "$@"')
    link = (f"-L{prefix}/lib", f"{prefix}/lib/libcprof.so", f"-Wl,-rpath,{prefix}/lib")
    case.compile(work, "gcc -O2", Compilation("cross", wrapper=wrapper, link=link))
    for timing in "cycles", "light":
        done = work.run(*QEMU, "./prog", status=int((case.lines("expect exit") or [0])[0]),
                        CPROF_TIME=timing)
        assert "cprof" not in done.stderr
        assert not list(case.mistakes(work, done.stdout.splitlines(), is_exact=True))


def test_the_virtual_counter_agrees_with_the_programs_own_clock(work, prefix):
    code = work.run("aarch64-linux-gnu-objdump", "-d", prefix / "lib/libcprof.so.1").stdout
    assert re.search(r"mrs\s+x\d+, cntvct_el0", code) and re.search(r"dsb\s+nshld\n.*isb", code)
    build(work, prefix, "runtime/timed.c")
    own = dict(map(str.split, work.run(*QEMU, "./prog").stdout.splitlines()))
    profile = work.profile()
    assert profile.data["clock"] == "cntvct"
    assert 0.97 * 50 * MILLISECOND <= profile["spin"]["self_ns"] <= 1.03 * int(own["spin"])
    assert 0.97 * 60 * MILLISECOND <= profile["nap"]["self_ns"] <= 1.03 * int(own["nap"])
    assert profile["spin"]["self_cpu_ns"] == pytest.approx(50 * MILLISECOND, rel=0.05)
    assert profile["nap"]["self_wait_ns"] >= 0.95 * 60 * MILLISECOND
    assert profile["spin"]["doubt_ns"] > 0, "not calibrated"
    assert profile["nap"]["file"].endswith("timed.c")


def test_every_measurement(work, prefix):
    build(work, prefix, EVERYTHING, "-O0", "--coverage-lines", *PROBES)
    work.run(*QEMU, "./prog", CPROF_TIMELINE=1)
    check_everything(work)


@pytest.mark.parametrize("flags, settings", [
    ("-static", {}), ("-mbranch-protection=standard", {}), ("-no-pie", {"CPROF_TIME": "none"}),
    ("-pie", {"CPROF_CLOCK": "monotonic"}), ("-pie", {"CPROF_TIME": "samples"})], ids=str)
def test_links_and_modes(work, prefix, flags, settings):
    build(work, prefix, "runtime/simple.c", flags)
    done = work.record(*QEMU, "./prog", **settings)
    assert (done.stdout, done.stderr) == ("total 1000\n", "")
    assert work.profile().edges["main", "work"] == 1000


def test_light_modes_timer_finds_whole_stacks(work, prefix):
    build(work, prefix, "light/timer_scenes.c")
    work.run(*QEMU, "./prog", "sort", "signalled", "fiber", CPROF_TIME="light")
    times = stacks(work)
    assert is_about(under(times, "main", "sort", "compare", "in_user"), 100)
    assert is_about(under(times, "main", "signalled", "handle", "in_user"), 100)
    assert is_about(under(times, "in_fiber", "in_user"), 100) and under(times, "[cut]") < 10
