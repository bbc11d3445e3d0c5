"""With both probes loaded, hard programs behave as they do without, and their calls stay exact."""
import pytest

from support.cases import INSTRUMENTED, case_named
from support.harmless import WITH_8_MIB, build, build_confined, build_plain
from support.probes import CPROF, figures, record
from support import PREFIX

BOTH = f"{PREFIX}/lib/libcprof_heap.so.1:{PREFIX}/lib/libcprof_locks.so.1"
CASES = """before_libc daemonize dlopen_reuse fork_in_handler fork_threaded process_unchanged
    threads_alive_at_exit threads_small_stack""".split()


@pytest.mark.parametrize("name", CASES)
def test_case(work, name):
    case = case_named(name)
    case.compile(work, "gcc -O0", INSTRUMENTED)
    printed = case.run(work, {"LD_PRELOAD": BOTH})
    assert not list(case.mistakes(work, printed, is_exact=True))
    assert {"alloc_count", "lock_waits"} <= work.profile().data.keys()


def test_a_pipeline_of_programs_without_hooks(work):
    done = work.run(CPROF, "run", "--heap", "--locks", "sh", "-c", "seq 1000 | sort -rn | sed 1!d")
    assert (done.stdout, done.stderr) == ("1000\n", "")
    assert work.profile().data["alloc_count"] > 0


@pytest.mark.parametrize("how", ["kill", "trap", "threads", "libseccomp", "debugging", "tight",
                                 "strict", "counter"])
def test_a_confined_program_runs_on_without_the_scan(work, how):
    build_confined(work)
    assert work.run(CPROF, "run", "--heap", "--locks", "./prog", how).stdout == "done\n"
    data = work.profile("--metric", "calls", "trace.bin").data
    assert "live_bytes" in data and "lost_bytes" not in data
    assert not data["complete"] or "restricted its system calls" in " ".join(data["warnings"])


def test_an_inherited_filter_that_kills_for_ptrace(work, compiled):
    build_plain(work, "confined.c", "-lseccomp")
    command = ("prlimit", "--core=1000000:", "./plain", "debugging", CPROF, "run", "--heap",
               compiled("leaks.c"))
    work.run(*command, "ended_threads")
    assert figures(work.profile(), "lost_bytes") == {"lost_in_thread": 70}
    work.run(*command, "threads")
    assert "cannot be stopped" in " ".join(work.profile().data["warnings"])
    assert not list(work.path.glob("core*"))


@pytest.mark.parametrize("flags", [1, 2, 3], ids=["current", "future", "both"])
def test_mlockall_leaves_the_table_of_blocks_alone(work, flags):
    build(work, "locks_memory.c")
    command = ("./prog", flags, 4608)
    without = int(work.run(*WITH_8_MIB, *command, MALLOC_ARENA_MAX=1).stdout)
    done = work.run(*WITH_8_MIB, CPROF, "run", "--heap", "--locks", *command, MALLOC_ARENA_MAX=1)
    assert done.stderr == "" and without <= int(done.stdout) < without + 200


def test_leaks_are_found_in_locked_memory(work, compiled):
    right = figures(record(work, "--heap", compiled("leaks.c"), "shapes"), "lost_bytes")
    work.run(*WITH_8_MIB, CPROF, "run", "--heap", compiled("leaks.c"), "locked")
    profile = work.profile()
    assert profile.data["complete"]
    assert figures(profile, "lost_bytes") == right | {"kept_in_array": 10}


@pytest.mark.parametrize("flags", [[], ["-Wl,--no-as-needed", "-lstdc++"]], ids=["C", "C++"])
def test_a_memory_test_does_not_meet_the_table_of_blocks(work, flags):
    build(work, "tests_memory.c", "-fno-stack-protector", *flags)
    without = int(work.run("./prog", "inverted").stdout)
    steps = int(work.run(CPROF, "run", "--heap", "--locks", "./prog", "inverted").stdout)
    assert steps < 2 * without
