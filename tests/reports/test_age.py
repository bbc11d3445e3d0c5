"""The header says when the run was, and a warning says why no later run wrote a trace."""
import os
import subprocess
import time

import pytest

from support import PREFIX, environment
from support.runs import STATIC, only_warning
from support.trace_writer import FIRST, compiler_trace

SECOND, MINUTE, HOUR, DAY = 1, 60, 3600, 86400


def age_of(work, *arguments):
    line = work.analyze(*arguments, whole=True, COLUMNS=200).stdout.splitlines()[1]
    return " ".join(line.split())


def write_run(work, age, name="trace.bin", length=HOUR, **fields):
    start = time.time_ns() - (age + length) * 10**9
    compiler_trace(start_unix_ns=start, last=length * 10**9, **fields).write(work, name)


@pytest.mark.parametrize("age, words", [
    (5 * MINUTE, "5 min ago"), (HOUR + 30 * MINUTE, "90 min ago"), (30 * HOUR, "30 h ago"),
    (2 * DAY, "2 days ago"), (1100 * DAY, "3 years ago"),
    (-HOUR, "in the future, by this machine's clock")])
def test_the_age_is_from_the_end_of_the_run_and_not_of_the_file(work, age, words):
    write_run(work, age)
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    for arguments in ["trace.bin"], ["run.cprof"], ["--view=tree", "trace.bin"]:
        assert age_of(work, *arguments) == f"Run ended {words}"


@pytest.mark.parametrize("start", [0, 100 * 10**9])
def test_a_clock_that_was_never_set_gives_no_age(work, start):
    compiler_trace(start_unix_ns=start).write(work)
    assert age_of(work, "trace.bin") == "Run was at an unknown time"


def test_the_end_of_a_killed_process_is_not_known(work):
    write_run(work, 3 * HOUR, flags=FIRST)
    assert age_of(work, "trace.bin") == "Run was last recorded 3 h ago"


def test_merged_runs_give_the_range(work):
    for run, age in enumerate([3 * HOUR, 5 * MINUTE, 4 * DAY], 1):
        write_run(work, age, f"{run}.bin", run=run, pid=run)
    assert age_of(work, ".") == "Runs 3; the newest ended 5 min ago; the oldest ended 4 days ago"


def test_the_ranks_of_a_job_are_one_run(work):
    for rank in range(2):
        write_run(work, 3 * HOUR, f"{rank}.bin", run=1 + rank, pid=1 + rank, rank=rank, job_id=7)
    assert age_of(work, ".") == "Run ended 3 h ago"


def test_a_live_run_says_so_and_its_pack_does_not(work):
    (work.path / "held.c").write_text(
        "#include <unistd.h>\n"
        "int main(void) { char c; return write(1, \"\\n\", 1) < read(0, &c, 1); }")
    program = work.build(work.path / "held.c")
    with subprocess.Popen([program], cwd=work.path, env=environment(), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        assert age_of(work, "trace.bin").startswith("Run is still running, and started ")
        work.analyze("pack", "trace.bin", "-o", "run.cprof")
    assert age_of(work, "run.cprof").startswith("Run was still running ")
    assert age_of(work, "trace.bin").endswith(("ended just now", " s ago"))


def test_a_report_in_a_file_can_be_replaced(work):
    write_run(work, DAY)
    for _ in range(2):
        work.analyze("trace.bin", "-o", "report.txt")


@pytest.mark.parametrize("launcher", [[], [PREFIX / "bin/cprof", "run", "--"]],
                         ids=["plain", "cached"])
@pytest.mark.parametrize("link", [("-lcprof",), STATIC], ids=["shared", "static"])
def test_a_forgotten_library_is_named_as_the_cause(work, launcher, link):
    work.run(*launcher, work.build("analyzer/jumps.c", link=link))
    work.build("analyzer/jumps.c", "-s", link=link, build="gcc -O0")
    assert "-lcprof" not in work.analyze("trace.bin").stdout

    recorded = os.stat(work.path / "trace.bin").st_mtime_ns
    work.run(work.build("analyzer/jumps.c", link=()))
    assert os.stat(work.path / "trace.bin").st_mtime_ns == recorded
    warning = only_warning(work.profile())
    assert "prog was rebuilt without -lcprof" in warning
    assert ("shown as addresses" in warning) == (not launcher)


def test_a_program_that_never_had_the_library_has_not_forgotten_it(work):
    work.run(PREFIX / "bin/cprof", "run", "--", work.build("analyzer/jumps.c", link=()))
    work.build("analyzer/jumps.c", link=(), build="gcc -O0")
    assert not work.profile().data["warnings"]
