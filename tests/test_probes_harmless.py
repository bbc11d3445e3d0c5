"""With both probes loaded, hard programs behave as they do without, and their calls stay exact."""
import re

import pytest

import test_cases
from probe_support import CPROF
from support import PREFIX, ROOT

LIBRARIES = {name: PREFIX / f"lib/libcprof_{name}.so.1" for name in ("heap", "locks")}
CASES = """before_libc context_migration daemonize dlopen_concurrent fork_in_handler fork_threaded
    process_unchanged threads_alive_at_exit threads_exit_cancel threads_small_stack
    vfork_exec""".split()


@pytest.mark.parametrize("case", [case for case in test_cases.CASES if case.name in CASES],
                         ids=lambda case: case.name)
def test_case(work, case):
    case.compile(work, "gcc -O0", test_cases.INSTRUMENTED)
    printed = case.run(work, {"LD_PRELOAD": ":".join(map(str, LIBRARIES.values()))})
    assert not list(case.mistakes(work, printed, is_exact=True))


def test_a_pipeline_of_programs_without_hooks(work):
    done = work.run(CPROF, "run", "--heap", "--locks", "sh", "-c", "seq 1000 | sort -rn | sed 1!d")
    assert (done.stdout, done.stderr) == ("1000\n", "")
    assert work.profile().data["alloc_count"] > 0


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_docs_list_every_wrapper(work, name):
    exported = set(re.findall(r" T (?!cprof_)(operator \w+|[\w:]+)",
                              work.run("nm", "-DC", LIBRARIES[name]).stdout))
    listed = (ROOT / f"docs/{name}.md").read_text().split("## Wrapped functions")[1]
    assert exported and exported <= set(re.findall(r"`(.*?)`", listed))
