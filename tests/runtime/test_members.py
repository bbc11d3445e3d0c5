"""A report knows which processes and runs it lacks, and raises no alarm when it lacks none."""
import shutil
import subprocess

import pytest

from support.control import CPROF
from support.runs import IS_ROOT, STATIC, is_whole, only_warning, open_workspace
from support import TESTS, Workspace, environment

STARTS = ["fork", "spawn", "fork_exec", "system", "spawn_bare", "exec"]


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("members")).build("runtime/members.c", link=STATIC)


@pytest.fixture(scope="module")
def unmappable(tmp_path_factory):
    shop = Workspace(tmp_path_factory.mktemp("unmappable"))
    return shop.build("runtime/unmappable.c", hooks=(), link=())


def later_traces(work):
    """In order of starting."""
    return [work.path / each["trace"] for each in work.profile().data["processes"][1:]]


@pytest.mark.parametrize("start", STARTS)
def test_a_copy_without_its_children_says_so(work, members, start):
    work.run(members, "fork", start)
    assert is_whole(work.profile()) and work.profile().calls["work"] == 3
    (work.path / "kept").mkdir()
    shutil.copy(work.path / "trace.bin", work.path / "kept")
    work.analyze("pack", "kept/trace.bin", "-o", "p.cprof")
    for name in ("kept/trace.bin", "kept", "p.cprof"):
        profile = work.profile(name)
        assert not profile.data["complete"]
        for words in ("2 children", "cp trace.bin*", profile.data["processes"][0]["run"]):
            assert words in only_warning(profile)
    work.run("sh", "-c", "cp trace.bin* kept")
    assert is_whole(work.profile("kept/trace.bin"))


@pytest.mark.parametrize("lost", [0, 1], ids=["child", "grandchild"])
def test_each_generation_is_missed(work, members, lost):
    work.run(members, "grandchild")
    parent = work.profile().data["processes"][lost]["pid"]
    later_traces(work)[lost].unlink()
    assert f"1 child of the run in trace.bin is missing: pid {parent} started it" in only_warning(
        work.profile())


def test_a_directory_misses_a_first_trace_and_a_child_alone_misses_nothing(work, members):
    work.run(members, "grandchild")
    child, grandchild = later_traces(work)
    for path in (grandchild, work.path / "trace.bin"):
        path.unlink()
    assert is_whole(work.profile(child))
    assert not work.profile(".").data["complete"]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_run_in_batches_counts_its_children(work, members, unmappable, start):
    work.run(unmappable, members, start)
    assert is_whole(work.profile())
    later_traces(work)[0].unlink()
    assert "1 child" in only_warning(work.profile())


@pytest.mark.parametrize("output", ["trace.bin", "%p.bin", "t.gz"])
def test_no_alarm_for_children_that_rightly_have_no_trace(work, members, output):
    work.run(CPROF, "run", "-o", output, members, "system_true", "idle", "grandchild", "spawn",
             "snapshot", "exec_true")
    profile = work.profile(".")
    assert is_whole(profile) and profile.calls["work"] == 4


@pytest.mark.parametrize("barrier, start", [("setuid", start) for start in STARTS]
                         + [("chroot", "fork"), ("chroot", "spawn"), ("chroot", "exec")])
def test_a_child_that_cannot_create_a_trace_is_reported(members, barrier, start):
    with open_workspace(members, mode=0o755) as work:
        assert "cannot write" in work.run("./prog", barrier, start).stderr
        profile = work.profile()
    assert not profile.data["complete"] and profile.calls["work"] == 1
    for words in ("1 child that could not create a trace", "CPROF_OUTPUT"):
        assert words in only_warning(profile)


@pytest.mark.parametrize("last", ["exec_true", "exec_elsewhere"])
def test_no_alarm_for_other_programs_or_runs_after_setuid(members, last):
    with open_workspace(members, mode=0o755) as work:
        assert work.run("./prog", "setuid", "system_true", "idle", last).stderr == ""
        assert is_whole(work.profile())


def test_workers_of_another_user_are_recorded_where_they_may_write(members):
    with open_workspace(members) as work:
        assert work.run("./prog", *["setuid"] * IS_ROOT, "fork", "spawn", "named").stderr == ""
        assert is_whole(work.profile()) and work.profile().calls["work"] == 3
        assert work.profile("trace.bin.snapshot-1").calls["work"] == 3
        for path in later_traces(work):
            assert path.stat().st_uid != 0
            path.unlink()
        assert "2 children" in only_warning(work.profile())


def test_the_first_traces_with_an_outcome_are_read(work):
    """They are from `endings kill wait 1`. Never replace them."""
    first = TESTS / "traces/outcome-1.bin"
    processes = work.profile(first).data["processes"]
    assert [(each["ending"], each["exit_status"], each["signal"]) for each in processes] == [
        ("exit", 0, None), ("abrupt", None, 9)]
    assert work.profile(first).data["complete"]
    assert not work.profile(shutil.copy(first, work.path)).data["complete"]


@pytest.mark.parametrize("array, index", [
    ({"SLURM_ARRAY_JOB_ID": 12, "SLURM_PROCID": 0}, "SLURM_ARRAY_TASK_ID"),
    ({"PBS_ARRAY_ID": "12[].server"}, "PBS_ARRAY_INDEX"),
    ({"PBS_JOBID": "12[1].server"}, "PBS_ARRAYID"), ({"LSB_JOBID": 12}, "LSB_JOBINDEX"),
    ({"JOB_ID": 12}, "SGE_TASK_ID")], ids=str)
def test_the_tasks_of_an_array_keep_a_trace_each(work, members, array, index):
    for task in (1, 2, 3):
        work.run(members, "spawn", **array, **{index: task})
    assert sorted(path.name for path in work.path.glob("*.bin")) == [
        f"trace.12_{task}.bin" for task in (1, 2, 3)]
    assert is_whole(work.profile(".")) and work.profile(".").calls["work"] == 6


@pytest.mark.parametrize("words, settings", [
    ([], {"CPROF_OUTPUT": "out.bin"}), ([], {"CPROF_OUTPUT": "out.%a"}),
    ([CPROF, "run", "--compress", "gzip"], {}), ([], {"PMI_RANK": 1})], ids=str)
def test_tasks_keep_their_traces_under_other_names(work, members, words, settings):
    for task in range(3):
        work.run(*words, members, SLURM_ARRAY_JOB_ID=7, SLURM_ARRAY_TASK_ID=task, **settings)
    assert is_whole(work.profile(".")) and work.profile(".").calls["work"] == 3


@pytest.mark.parametrize("settings", [
    {"LSB_JOBID": 5, "LSB_JOBINDEX": 0}, {"JOB_ID": 5, "SGE_TASK_ID": "undefined"},
    {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4, "SLURM_PTY_PORT": 4000, "SLURM_TASK_PID": 1},
    {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4, "SLURM_STEP_ID": 0xfffffffa}], ids=str)
def test_a_plain_job_and_a_schedulers_shell_keep_the_usual_name(work, members, settings):
    work.run(members, **settings)
    assert is_whole(work.profile("trace.bin"))


@pytest.mark.parametrize("output, runs", [("trace.bin", "2 earlier runs"), ("t.gz", "1 earlier")])
def test_only_a_directory_tells_of_replaced_runs(work, members, output, runs):
    for _ in range(3):
        work.run(CPROF, "run", "-o", output, members)
    assert is_whole(work.profile(output))
    assert runs in only_warning(work.profile(".")) and "%p" in only_warning(work.profile("."))


@pytest.mark.parametrize("output", ["trace.bin", "trace.%p.bin"])
def test_a_parallel_suite_is_whole_or_says_why_not(work, members, output):
    subprocess.run(["xargs", "-P4", "-n1", members], input=b"nothing " * 60, check=True,
                   cwd=work.path, env=environment(CPROF_OUTPUT=output))
    profile = work.profile(".")
    assert (profile.calls["work"] == 60) == is_whole(profile)
    assert is_whole(profile) or ("%" not in output and "replaced" in only_warning(profile))
