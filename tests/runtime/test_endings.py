"""How each process ended, and that no way of ending leaves spare room in its trace."""
import signal

import pytest

from support.control import CPROF
from support import Workspace

KILL = signal.SIGKILL
BUILDS = {"shared": {}, "static": {"link": ("-static", "-lcprof")},
          "clang": {"build": "clang -O2"},
          "archive": {"link": ("-Wl,-Bstatic", "-lcprof", "-Wl,-Bdynamic")}}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    shop = Workspace(tmp_path_factory.mktemp("programs"))
    for name, how in BUILDS.items():
        shop.build("runtime/endings.c", output=name, **how)
    shop.build("runtime/unmappable.c", output="unmappable", hooks=(), link=())
    return shop.path


def endings(profile):
    return [(each["ending"], each["exit_status"], each["signal"])
            for each in profile.data["processes"]]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("how, status", [("return", 2), ("exit", 3), ("_exit", 0), ("_Exit", 4),
                                         ("quick_exit", 5), ("late_exit", 8)])
def test_a_process_notes_its_own_status(work, programs, build, how, status):
    work.run(programs / build, how, status=status)
    profile = work.profile()
    assert endings(profile) == [("exit", status, None)]
    assert profile.data["complete"] and not profile.data["warnings"]


@pytest.mark.parametrize("build", ["shared", "static"])
@pytest.mark.parametrize("how, status, wanted", [
    ("exec", 7, [("exec", None, None)]), ("daemon", 0, [("exit", 0, None), ("exit", 2, None)])])
def test_an_exec_and_a_daemon_are_no_crashes(work, programs, build, how, status, wanted):
    work.run(programs / build, how, status=status)
    profile = work.profile()
    assert endings(profile) == wanted and not profile.data["warnings"]


@pytest.mark.parametrize("how, calls", [("failed_exec", 257), ("vfork", 1)])
def test_an_end_that_did_not_come_is_not_noted(work, programs, how, calls):
    work.run(programs / "shared", how, status=-KILL)
    profile = work.profile()
    assert endings(profile) == [("abrupt", None, None)]
    assert profile.calls["work"] == calls and profile.data["complete"]


@pytest.mark.parametrize("build", ["shared", "static"])
@pytest.mark.parametrize("waiter", ["wait", "waitpid", "wait3", "wait4", "waitid"])
def test_a_parent_notes_the_signal(work, programs, build, waiter):
    work.run(programs / build, "kill", waiter, 1)
    profile = work.profile()
    assert endings(profile) == [("exit", 0, None), ("abrupt", None, KILL)]
    (warning,) = profile.data["warnings"]
    assert "killed by SIGKILL" in warning
    work.analyze("pack", "trace.bin", "-o", "p.cprof")
    assert endings(work.profile("p.cprof")) == endings(profile)


@pytest.mark.parametrize("output", ["trace.bin", "%p.bin"])
@pytest.mark.parametrize("how, wanted", [
    ("syscall", ("exit", 6, None)), ("exec", ("exec", 7, None)),
    ("late_crash", ("abrupt", None, signal.SIGABRT))])
def test_a_parent_notes_what_its_child_could_not(work, programs, output, how, wanted):
    work.run(programs / "shared", how, "waitpid", 1, CPROF_OUTPUT=output)
    assert endings(work.profile("."))[1] == wanted


@pytest.mark.parametrize("words, status", [(["-o", "t.gz"], -KILL),
                                           (["-o", "t.gz", "sh", "-c", '"$0" "$1"; exit 1'], 1)])
def test_cprof_run_and_its_shell_note_the_signal(work, programs, words, status):
    work.run(CPROF, "run", *words, programs / "shared", "kill", status=status)
    assert endings(work.profile("t.gz"))[-1] == ("abrupt", None, KILL)


@pytest.mark.parametrize("how, is_whole", [("return", True), ("_exit", True), ("exec", True),
                                           ("syscall", False), ("failed_exec", False)])
def test_batches_are_whole_only_if_the_last_was_written(work, programs, how, is_whole):
    work.run(programs / "unmappable", programs / "shared", how, "wait", 1)
    assert work.profile().data["complete"] == is_whole


@pytest.mark.parametrize("how, status", [("return", 2), ("_Exit", 4)])
def test_a_stream_has_the_status(work, programs, how, status):
    work.run("sh", "-c", f"{programs}/shared {how} >stream", status=status, CPROF_OUTPUT="-")
    profile = work.profile("stream")
    assert endings(profile) == [("exit", status, None)] and profile.data["complete"]


@pytest.mark.parametrize("how, waiter", [("_exit", "syscall"), ("exec", "syscall"),
                                         ("quick_exit", "syscall"), ("kill", "wait"),
                                         ("kill", "syscall")])
def test_children_keep_no_spare_room(work, programs, how, waiter):
    work.run(programs / "shared", how, waiter, 20)
    assert work.profile().calls["work"] == 20
    for path in work.path.iterdir():
        assert path.stat().st_size < 8192 and path.stat().st_blocks * 512 <= 65536
