"""Gates: which runs can be compared, and with which."""
import itertools
import json
import shutil
import signal

import pytest

from support.views import page_data
from support.pack_writer import decode, encode
from support.trace_writer import (COUNTS, JUMPS_OUT, MAIN, MS, SAMPLES, Trace, counters, named,
                                  waiting_trace)

FATAL_ENDS = {"kill": -signal.SIGKILL, "crash": -signal.SIGSEGV}
numbers = itertools.count(1)


@pytest.fixture
def ends(work):
    work.build("analyzer/diff/ends.c", output="a")
    shutil.copy(work.path / "a", work.path / "b")
    return work


def record(work, side, *commands, **settings):
    """A command is the arguments of ./a on the old side and ./b on the new, or a whole one."""
    (work.path / side).mkdir(exist_ok=True)
    end = settings.get("END", 0)
    status = end if isinstance(end, int) else FATAL_ENDS.get(end, 0)
    for command in commands or ["100"]:
        words = str(command).split()
        program = [] if words[0].startswith("./") else ["./a" if side == "old" else "./b"]
        work.run(*program, *words, status=status, CPROF_OUTPUT=f"{side}/{next(numbers)}.bin",
                 **settings)


def gate(work, status, condition="calls>1%", sides=("old", "new")):
    done = work.analyze("diff", *sides, "--format=json", "--fail-if", condition, status=status)
    data = json.loads(done.stdout)
    result = data["gates"][0]
    assert result["outcome"] == {0: "passed", 1: "unjudged", 3: "failed"}[status]
    assert result["failed"] == (status != 0) == (result["message"] in done.stderr)
    return data | {"message": result["message"]}


def without_statuses(work, side):
    """A pack as the first release wrote it, to which _exit and exec were abrupt ends."""
    work.analyze("pack", side, "-o", "old.cprof")
    pack = decode((work.path / "old.cprof").read_bytes())
    for column in "has_exit_status", "exit_status", "signal", "arguments_key":
        del pack["processes"][column]
    pack["strings"].append(b"abrupt")
    pack["processes"]["ending"][1:] = [len(pack["strings"]) - 1] * len(pack["processes"]["pid"][1:])
    (work.path / "old.cprof").write_bytes(encode(pack))
    return "old.cprof", "new"


@pytest.mark.parametrize("old, new, words", [
    ({}, {"END": 2}, ["new run './b 100'", "exited with status 2", "exited with status 0"]),
    ({"END": 1}, {}, ["old run './a 100'", "exited with status 1", "exited with status 0"]),
    ({"END": 1}, {"END": 2}, ["status 1", "status 2"]),
    ({}, {"END": "kill"}, ["did not reach a normal exit", "exited with status 0"]),
    ({"END": "crash"}, {}, ["old run"]),
    ({"END": "crash"}, {"END": "crash"}, ["Record a run that exits"]),
    ({"CHILD": 0}, {"CHILD": "crash"}, ["a child of the new run", "SIGSEGV"]),
    ({"CHILD": "_exit"}, {"CHILD": 3}, ["a child of the new run", "status 3"]),
    ({}, {"CHILD": "kill"}, ["a child of the new run", "SIGKILL"]),
    ({}, {"END": "pause"}, ["Only new was paused"]),
    ({"CPROF_EXCLUDE": "setting"}, {}, ["Only old", "CPROF_EXCLUDE"]),
])
def test_runs_that_cannot_be_judged(ends, old, new, words):
    record(ends, "old", **old)
    record(ends, "new", **new)
    message = gate(ends, 1, "calls>50%")["message"]
    assert [word for word in words if word not in message] == []
    reason = message.split("cannot be judged. ")[1]
    text = ends.analyze("diff", "old", "new", "--fail-if=time>10%", status=1).stdout
    assert " ".join(text.split()).count(reason) == 2 and "passed" not in text
    assert reason in " ".join(ends.analyze("diff", "old", "new").stdout.split())


@pytest.mark.parametrize("both", [
    {"END": 1}, {"END": "_exit"}, {"END": "exec"}, {"END": "pause"}, {"CHILD": "_exit"},
    {"CHILD": "exec"}, {"CHILD": 1}, {"CHILD": "kill"}, {"CPROF_EXCLUDE": "setting"}])
def test_runs_that_end_alike_are_judged(ends, both):
    record(ends, "old", **both)
    record(ends, "new", **both)
    gate(ends, 0)
    record(ends, "more", WORK=2, **both)
    gate(ends, 3, sides=("old", "more"))


def test_one_failure_among_repeats_is_named(ends):
    record(ends, "old", 100, 100, 100)
    record(ends, "new", 100, 100)
    record(ends, "new", END=2)
    ends.analyze("pack", "old", "-o", "old.cprof")
    data = gate(ends, 1, sides=("old.cprof", "new"))
    assert [one["exit_status"] for one in data["old"]["endings"]] == [0, 0, 0]
    assert [one["exit_status"] for one in data["new"]["endings"]] == [0, 0, 2]
    assert f"({data['new']['endings'][2]['trace']}) exited with status 2" in data["message"]


def test_a_failure_that_moves_to_another_command(ends):
    for side, failing in ("old", 100), ("new", 200):
        for count in 100, 200:
            record(ends, side, count, END=int(count == failing))
    gate(ends, 1)


@pytest.mark.parametrize("new, status", [
    ({}, 0), ({"WORK": 2}, 3), ({"END": 1}, 0), ({"END": 2, "WORK": 0}, 1), ({"END": "kill"}, 1)])
def test_a_baseline_without_statuses(ends, new, status):
    record(ends, "old", CHILD="_exit")
    record(ends, "new", CHILD="_exit", **new)
    gate(ends, status, sides=without_statuses(ends, "old"))


def test_a_childs_crash_is_no_abrupt_end_of_such_a_baseline(ends):
    record(ends, "old", CHILD="_exit")
    record(ends, "new", CHILD="crash")
    assert "SIGSEGV" in gate(ends, 1, sides=without_statuses(ends, "old"))["message"]


def test_a_cut_trace_and_a_snapshot(ends):
    ends.run("./a", END="snapshot")
    assert "was still running" in gate(ends, 1, sides=("trace.bin", "trace.bin.snapshot-1"))[
        "message"]
    waiting_trace().write(ends, "whole.bin")
    (ends.path / "cut.bin").write_bytes(waiting_trace().to_bytes()[:-64])
    for sides in ("whole.bin", "cut.bin"), ("cut.bin", "whole.bin"):
        assert "cut.bin, is incomplete" in gate(ends, 1, sides=sides)["message"]


def test_a_baseline_is_not_its_own_new_side(ends):
    record(ends, "old")
    (ends.path / "kept").mkdir()
    ends.analyze("pack", "old", "-o", "kept/old.cprof")
    sides = "kept/old.cprof", "kept"
    assert "holds no run but those of" in gate(ends, 1, sides=sides)["message"]
    record(ends, "kept")
    gate(ends, 0, sides=sides)


def test_filters_that_differ(ends):
    record(ends, "old", CPROF_EXCLUDE="setting")
    record(ends, "new", CPROF_EXCLUDE="step", WORK=3)
    gate(ends, 1)
    assert "filters may have left out" in gate(ends, 1, "step:calls>1%")["message"]


SUITE = [10, 300, 20000]


def with_temporary_names(counts):
    return [f"{count} tmp{next(numbers)}" for count in counts]


@pytest.mark.parametrize("old, new, commands, repeats", [
    (SUITE, SUITE[::-1], 3, [1, 1]),
    (SUITE * 3, sorted(SUITE * 2), 3, [3, 2]),
    (SUITE + [10, 10], SUITE + [20000], 3, [1, 1]),
    (with_temporary_names(SUITE), with_temporary_names(SUITE[::-1]), 3, [1, 1]),
    (with_temporary_names(SUITE * 3), with_temporary_names(SUITE * 2), 3, [3, 2]),
    (sorted(with_temporary_names(SUITE) * 3), with_temporary_names(SUITE) * 2, 3, [3, 2]),
    (with_temporary_names([20310] * 5), with_temporary_names([20310] * 3), 1, [5, 3]),
    ([10, 300, "20000 one"], ["20000 other", 300, 10], 3, [1, 1]),
], ids=["order", "repeated", "unevenly", "names", "names repeated", "names kept", "alike", "mixed"])
def test_a_suite_is_added_up(ends, old, new, commands, repeats):
    record(ends, "old", *old)
    record(ends, "new", *new)
    record(ends, "more", *new, WORK=3)
    ends.analyze("pack", "old", "-o", "old.cprof")
    data = gate(ends, 0, sides=("old.cprof", "new"))
    assert (data["commands"], [data[side]["repeats"] for side in ("old", "new")]) == (
        commands, repeats)
    assert (data["old"]["runs"], data["calls"]["verdict"]) == (len(old), "same")
    figure = gate(ends, 3, "step:calls>1%", ("old.cprof", "more"))["gates"][0]["figure"]
    assert (figure["old"], figure["new"]) == pytest.approx((sum(SUITE), 3 * sum(SUITE)))

    page = ends.analyze("diff", "old.cprof", "more", "--format=html").stdout
    table = page_data(page)["calls"]
    sides, calls = (table["cells"][table["columns"].index(name)::len(table["columns"])]
                    for name in ("thread", "calls"))
    for side, steps in enumerate([sum(SUITE), 3 * sum(SUITE)]):
        assert max(n for where, n in zip(sides, calls) if where == side) == pytest.approx(steps)


def test_a_suite_of_programs_with_equal_arguments(ends):
    for side, order in ("old", "ab"), ("new", "bab"):
        for program in order:
            record(ends, side, f"./{program}", WORK=1 if program == "a" else 50)
    data = gate(ends, 0)
    assert (data["commands"], data["calls"]["verdict"], data["warnings"]) == (2, "same", [])
    assert "2 runs of 2 commands" in ends.analyze("diff", "old", "new").stdout


def test_a_suite_whose_commands_look_alike(ends):
    for amount in 1, 30, 900:
        record(ends, "old", WORK=amount)
        record(ends, "new", WORK=amount)
        record(ends, "more", WORK=3 * amount)
    gate(ends, 0)
    gate(ends, 3, sides=("old", "more"))
    record(ends, "more", WORK=2)
    assert "may be anything from" in gate(ends, 1, sides=("old", "more"))["message"]


@pytest.mark.parametrize("old, new, words", [
    (SUITE, SUITE[:2], "new has no run of './a 20000'"),
    (SUITE[1:], SUITE, "old has no run of './b 10'"),
    (with_temporary_names(SUITE), with_temporary_names(SUITE[:2]), "new has no run of './a 10 "),
    ([20000], [10], "under half the calls"),
])
def test_a_command_that_one_side_lacks(ends, old, new, words):
    record(ends, "old", *old)
    record(ends, "new", *new)
    assert words in gate(ends, 1)["message"]


def test_a_report_leaves_out_a_command_that_one_side_lacks(ends):
    record(ends, "old", *SUITE)
    record(ends, "new", *SUITE[:2])
    assert gate(ends, 1)["calls"]["verdict"] == "same"


def write(work, name, **fields):
    trace = Trace(run=next(numbers), **fields)
    trace.thread().call(0, MAIN, counters(1, 10 * MS))
    (work.path / name).parent.mkdir(exist_ok=True)
    trace.write(work, name)


@pytest.mark.parametrize("fields, words", [({"timing": SAMPLES}, "Only new has sampled"),
                                           ({"probes": 2}, "Only new was recorded with --heap")])
def test_times_that_were_recorded_unalike(work, fields, words):
    write(work, "old")
    write(work, "new", **fields)
    assert words in gate(work, 1, "time>10%")["message"]
    gate(work, 0)


def test_a_run_without_times_among_timed_ones(work):
    write(work, "old")
    write(work, "new/timed.bin")
    write(work, "new/counted.bin", timing=COUNTS)
    assert "(new/counted.bin) has no time" in gate(work, 1, "time>10%")["message"]


def test_a_job_that_lacks_a_rank(work):
    for side, rank in [("old", 0), ("old", 1), ("old", 2), ("new", 0), ("new", 1)]:
        write(work, f"{side}/{rank}.bin", rank=rank, job_size=3, pid=100 + rank)
    assert "3 ranks" in gate(work, 1)["message"]


def test_a_function_whose_time_went_to_its_caller(work):
    waiting_trace().write(work, "old")
    waiting_trace(JUMPS_OUT).write(work, "new")
    assert "tail call" in gate(work, 1, f"{named(0xd)}:time>10%")["message"]
    gate(work, 0, "time>10%")
