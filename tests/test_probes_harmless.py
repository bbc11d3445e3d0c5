"""With both probes loaded, hard programs behave as they do without, and their calls stay exact."""
import pytest

import test_cases
from probe_support import CPROF
from support import PREFIX

BOTH = f"{PREFIX}/lib/libcprof_heap.so.1:{PREFIX}/lib/libcprof_locks.so.1"
CASES = """before_libc daemonize dlopen_reuse fork_in_handler fork_threaded process_unchanged
    threads_alive_at_exit threads_small_stack""".split()


@pytest.mark.parametrize("name", CASES)
def test_case(work, name):
    (case,) = [case for case in test_cases.CASES if case.name == name]
    case.compile(work, "gcc -O0", test_cases.INSTRUMENTED)
    printed = case.run(work, {"LD_PRELOAD": BOTH})
    assert not list(case.mistakes(work, printed, is_exact=True))


def test_a_pipeline_of_programs_without_hooks(work):
    done = work.run(CPROF, "run", "--heap", "--locks", "sh", "-c", "seq 1000 | sort -rn | sed 1!d")
    assert (done.stdout, done.stderr) == ("1000\n", "")
    assert work.profile().data["alloc_count"] > 0
