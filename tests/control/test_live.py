"""cprof ctl and cprof top, on programs that are running."""
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import tempfile
import termios
import time
from pathlib import Path

import pytest

from support.control import CPROF, MS, build_servant, calls_of, ctl, serving, span_of, started
from support.runs import AS_USER
from support import PREFIX, SANITIZED_ANALYZER, TIMEOUT, Workspace
from support.variants import check_settings

CLEAR = "\033[H\033[J"


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory)


@pytest.fixture(scope="module")
def wrapped(tmp_path_factory):
    """Functions with the same code must not be made one."""
    return build_servant(tmp_path_factory, build=f"{PREFIX}/bin/cprof-cc -O2 -fno-ipa-icf",
                         hooks=(), link=())


def states(work):
    return {int(pid): state for pid, state
            in re.findall(r"^ *(\d+)  (paused|recording)", ctl(work, "status"), re.M)}


@pytest.mark.parametrize("settings", [{}, {"CPROF_TIME": "samples"}, {"CPROF_TIME": "none"},
                                      {"CPROF_CLOCK": "monotonic"}, {"CPROF_TIMELINE": 1}])
@pytest.mark.parametrize("hooks", ["flag", "wrapper"])
def test_pausing_in_mid_call_leaves_the_stacks_right(work, servant, wrapped, hooks, settings):
    servant = servant if hooks == "flag" else wrapped
    with serving(work, servant, settings=settings) as program:
        program.do("outer", "alpha 1")
        assert ctl(work, "pause") == "Paused 1 process.\n"
        program.do("alpha 1000", "leave", "inner")  # one call ends unseen, and another begins
        assert ctl(work, "resume") == "Resumed 1 process.\n"
        program.do("alpha 20", "leave", "alpha 300")
        program.finish()
    check_settings(work.path / "trace.bin", settings)
    assert +work.profile().edges == {(None, "session"): 1, ("session", "outer"): 1,
                                     ("outer", "alpha"): 1, ("inner", "alpha"): 20,
                                     ("session", "alpha"): 300}


def test_the_pause_of_an_idle_program_is_in_no_calls_time(work, servant):
    with serving(work, servant) as program:
        program.do("outer")
        ctl(work, "pause")
        time.sleep(0.2)
        ctl(work, "pause")  # they do not nest
        ctl(work, "resume")
        program.do("alpha 1")
        program.finish()
    profile = work.profile()
    (process,) = profile.data["processes"]
    assert process["paused_ns"] >= 199 * MS and profile.calls["alpha"] == 1
    assert profile["outer"]["total_ns"] <= process["wall_ns"] - 199 * MS


def test_starting_paused_with_no_thread_or_socket(work, servant):
    with serving(work, CPROF, "run", "--paused", "--snapshot-every", "9s", servant) as program:
        program.do("alpha 50")
        assert states(work) == {program.pid: "paused"}
        assert "recording was paused" in work.analyze("trace.bin", status=1).stderr
        ctl(work, "resume")
        program.do("alpha 7")
        process = Path(f"/proc/{program.pid}")
        assert len(list((process / "task").iterdir())) == 1
        assert not [link for link in (process / "fd").iterdir() if "socket:" in os.readlink(link)]
        assert calls_of(work.profile()) == {"alpha": 7}


@pytest.mark.parametrize("how", ["fork", "exec"])
@pytest.mark.parametrize("starts_paused", [0, 1])
def test_an_order_holds_for_the_run_and_for_its_later_processes(work, servant, how, starts_paused):
    first, second = ("resume", "pause") if starts_paused else ("pause", "resume")
    with serving(work, servant, settings={"CPROF_PAUSED": starts_paused}) as program:
        ctl(work, first)
        child = program.do(how, "alpha 1")
        state = "recording" if starts_paused else "paused"
        assert states(work) == {program.pid: state, child: state}
        assert "2 processes" in ctl(work, second)
        program.do("alpha 20", "leave", "alpha 300")
        program.finish()
    assert work.profile().calls["alpha"] == (1 if starts_paused else 320)


def test_a_later_trace_stands_for_its_process_alone(work, servant):
    with serving(work, servant) as program:
        child = program.do("fork")
        ctl(work, "pause", trace=next(work.path.glob(f"trace.bin.*.{child}")))
        assert states(work) == {program.pid: "recording", child: "paused"}
        program.do("alpha 1", "leave", "alpha 20")
        assert "1 running, 1 ended." in ctl(work, "status")
        program.finish()
    assert work.profile().calls["alpha"] == 20


def test_a_daemon_is_reached_through_the_trace_of_its_ended_parent(work, servant):
    with serving(work, servant) as program:
        program.do("daemon", "close")
        program.process.wait(TIMEOUT)
        assert ctl(work, "pause") == "Paused 1 process.\n"
        program.do("alpha 1")
        ctl(work, "resume")
        program.do("alpha 20")
        ctl(work, "snapshot")
        program.do("alpha 300")
        program.finish()
    assert work.profile().calls["alpha"] == 320
    assert span_of(work, "--from", "1", "trace.bin").calls["alpha"] == 300


def test_orders_that_race_with_calls_never_misplace_one(work, servant):
    with started(work, servant, "thread", "outer", "spin 600000") as process:
        while work.run(CPROF, "ctl", "trace.bin", "pause", status=None).returncode != 0:
            assert process.poll() is None
        for _ in range(20):
            ctl(work, "resume")
            ctl(work, "pause")
    edges = set(work.profile().edges)
    assert ("spin", "beta") in edges
    assert edges <= {(None, "session"), ("session", "outer"), ("outer", "spin"), ("spin", "beta")}


def test_only_those_who_may_write_the_trace_control_it(servant):
    with tempfile.TemporaryDirectory() as name, serving(work := Workspace(Path(name)),
                                                        servant) as program:
        trace, command = work.path / "trace.bin", shutil.copy(CPROF, name)
        work.path.chmod(0o777)
        trace.chmod(0o444)
        for action in ("pause", "resume", "snapshot"):
            assert "only those who may write" in work.run(*AS_USER, command, "ctl", trace, action,
                                                          status=1).stderr
        assert "recording" in work.run(*AS_USER, command, "ctl", trace, "status").stdout
        trace.chmod(0o666)
        work.run(*AS_USER, command, "ctl", trace, "pause")
        assert states(work) == {program.pid: "paused"}
        trace.chmod(0o600)
        assert Path(name, ctl(work, "snapshot").strip()).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("words, status, cause", [
    ("trace.bin pause", 1, "has ended"), ("trace.bin snapshot", 1, "has ended"),
    ("absent status", 1, "No such file"), ("text pause", 1, "not a trace file"),
    (". status", 1, "not a trace file"), ("fifo status", 1, "not a trace file"),
    ("trace.bin.snapshot-1 pause", 1, "is a snapshot"), ("trace.bin", 2, "name an action"),
    ("pause trace.bin", 2, "before the action"), ("trace.bin pause now", 2, "too many"),
    ("trace.bin snapshot 12", 2, "not a number"), ("trace.bin snapshot " + "x" * 192, 2, "191")])
def test_what_ctl_refuses(work, servant, words, status, cause):
    work.run(servant, "snapshot")
    (work.path / "text").write_text("words\n" * 100)
    os.mkfifo(work.path / "fifo")
    before = (work.path / "trace.bin").read_bytes()
    assert cause in work.run(CPROF, "ctl", *words.split(), status=status).stderr
    assert (work.path / "trace.bin").read_bytes() == before


def test_status_shows_names_as_text(work, servant):
    (work.path / "a\033[2J").symlink_to(servant)
    with serving(work, "./a\033[2J"):
        ctl(work, "snapshot", "b\033[2J\n")
        shown = ctl(work, "status") + work.run(CPROF, "top", "--count=1", "trace.bin").stdout
    assert shown.count("[2J") == 3 and "\033" not in shown


class Terminal:
    """Reads what top draws."""

    def __init__(self, rows, columns):
        self.master, self.slave = pty.openpty()
        self.unread = ""
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def top(self, work, *arguments):
        return started(work, "setsid", "--ctty", SANITIZED_ANALYZER, "top", *arguments,
                       stdin=self.slave, stdout=self.slave, start_new_session=False,
                       settings={"TERM": "xterm", "NO_COLOR": 1, "COLUMNS": ""})

    def screen_with(self, pattern):
        deadline = time.monotonic() + TIMEOUT
        while True:
            screen, end, rest = self.unread.partition("q quits.\r\n")
            if not end:
                assert select.select([self.master], [], [], deadline - time.monotonic())[0]
                self.unread += os.read(self.master, 4096).decode()
                continue
            self.unread = rest
            assert screen.startswith(CLEAR)
            if re.search(pattern, screen, re.S):
                return (screen + end).removeprefix(CLEAR).splitlines()


@pytest.fixture
def terminal():
    terminal = Terminal(12, 70)
    yield terminal
    os.close(terminal.master)
    os.close(terminal.slave)


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, "exit"])
def test_top_fits_a_terminal_and_gives_it_back(work, servant, terminal, ending):
    usual = termios.tcgetattr(terminal.slave)
    with serving(work, servant) as program:
        program.do("wide")
        with terminal.top(work, "--interval", "50ms", "trace.bin") as top:
            lines = terminal.screen_with("since the start: 3,072 calls")
            assert 9 <= len(lines) < 12 and max(map(len, lines)) <= 70
            assert termios.tcgetattr(terminal.slave) != usual
            if ending == "exit":
                program.finish()
            elif ending == signal.SIGTERM:
                top.terminate()
            else:
                os.write(terminal.master, ending.encode())
            assert (top.wait(TIMEOUT), top.stderr.read()) == (0, b"")
    assert termios.tcgetattr(terminal.slave) == usual


def test_top_sorts_by_key(work, servant, terminal):
    with serving(work, servant) as program:
        program.do("alpha 9", "beta 5", "sleep 100")
        with terminal.top(work, "--interval", "999s", "--metric", "time", "trace.bin"):
            terminal.screen_with("session.*alpha")
            os.write(terminal.master, b"c")
            terminal.screen_with("alpha.*beta.*session")


def test_top_shows_what_is_new_since_its_last_screen(work, servant, terminal):
    with serving(work, servant, settings={"CPROF_PAUSED": 1}) as program:
        with terminal.top(work, "--interval", "50ms", "trace.bin") as top:
            terminal.screen_with("Waiting.*paused")
            ctl(work, "resume")
            program.do("alpha 700")
            terminal.screen_with(r" 700 +alpha")
            terminal.screen_with(r"the last .*: 0 calls")
            program.do("alpha 1")
            terminal.screen_with(r": 1 call,.* 1 +701 +alpha")
            assert top.poll() is None


def test_top_does_not_offer_what_it_refuses(work):
    offered = work.run(CPROF, "top", "--help").stdout
    assert "--limit" in offered and "--min-share" not in offered and "--output" not in offered


def test_top_without_a_terminal(work, servant):
    with serving(work, servant) as program:
        program.do("alpha 3")
        shown = work.run(CPROF, "top", "--count", "2", "--interval", "10ms", "trace.bin").stdout
        assert re.findall(r": (\d+) calls", shown) == ["4", "0"] and "\033" not in shown
        work.run("bash", "-o", "pipefail", "-c",
                 f"{PREFIX}/bin/cprof top --interval 10ms trace.bin | head -1")
        program.finish()
    assert work.analyze("top", "trace.bin").stdout.count("0 running, 1 ended") == 1
    assert "no such file" in work.analyze("top", "absent", status=1).stderr
    assert "is a stream" in work.analyze("top", "-", status=2).stderr
    assert "from 10ms" in work.analyze("top", "--interval", "0", "trace.bin", status=2).stderr
