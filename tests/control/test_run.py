"""cprof run: what it sets and preloads, and that the program ends as it would without it."""
import gzip
import os
import pty
import shutil
import signal
import sys

import pytest

from support.control import (CPROF, build_servant, calls_of, ctl, read_line, serving, shell,
                             span_of, split_frames, started)
from support import PREFIX, TIMEOUT

# In the first, cprof run becomes the program. In the second it stays, as its parent.
BOTH_WAYS = pytest.mark.parametrize("output", ["trace.bin", "trace.bin.gz"])


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory)


def variables(work, *options, **settings):
    lines = work.run(CPROF, "run", *options, "--", "env", **settings).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines if line.startswith(("CPROF_", "LD_PRELOAD")))


@pytest.mark.parametrize("options, wanted", [
    ("-ox.bin --time=samples --hz 99 --event page-faults --clock monotonic",
     "OUTPUT=x.bin TIME=samples HZ=99 EVENT=page-faults CLOCK=monotonic"),
    ("--include a --include b* --exclude c --depth 3 --throttle --records 70",
     "INCLUDE=a,b* EXCLUDE=c DEPTH=3 THROTTLE=1 RECORDS=70"),
    ("--paused --snapshot-every 5s --no-leak-scan", "PAUSED=1 SNAPSHOT_EVERY=5s NO_LEAK_SCAN=1"),
    ("--heap --locks --snapshot-every=1.5m --timeline-min 0",
     "WANTS_HEAP=1 WANTS_LOCKS=1 SNAPSHOT_EVERY=1.5m TIMELINE_MIN=0"),
    ("--timeline --timeline-min 10us --timeline-depth 4 --timeline-ring 2",
     "TIMELINE=1 TIMELINE_MIN=10us TIMELINE_DEPTH=4 TIMELINE_RING=2")])
def test_options_become_variables(work, options, wanted):
    found = variables(work, *options.split())
    assert {f"{name}={value}" for name, value in found.items()
            if name not in ("CPROF_RUN", "CPROF_CACHE", "CPROF_SAMPLER", "LD_PRELOAD")} == \
        {f"CPROF_{v}" for v in wanted.split()}


@pytest.mark.parametrize("separator", [[], ["--"]], ids=["name", "dashes"])
def test_options_end_at_the_program(work, separator):
    words = ["--hz", "0", "--", "-h"]
    done = work.run(CPROF, "run", "--paused", *separator, "printf", "%s\n", *words)
    assert done.stdout.split() == words


def test_what_was_set_before_stays_unless_an_option_replaces_it(work):
    found = variables(work, "--include", "new", CPROF_INCLUDE="old", CPROF_DEPTH=2,
                      LD_PRELOAD="libm.so.6")
    assert (found["CPROF_INCLUDE"], found["CPROF_DEPTH"]) == ("new", "2")
    assert found["LD_PRELOAD"] == f"{PREFIX.resolve()}/lib/libcprof.so.1:libm.so.6"


@pytest.mark.parametrize("words, cause", [
    ("", "name a command"), ("walk", "no command 'walk'"), ("run", "name a program"),
    ("run --heap --", "name a program"), ("run --hz", "needs a value"),
    ("run --hz 0 true", "not '0'"), ("run --time fast true", "samples, none or light"),
    ("run --snapshot-every soon true", "a time such as"), ("run --paused=1 true", "no value"),
    ("run --time-line true", "no option '--time-line'"), ("run -o %p.gz true", "takes no %"),
    ("run --compress xz true", "gzip or zstd"), ("run --\033[2J true", "no option"),
    ("run - true", "no option '-'"), ("run --timeline-min 5 true", "a time such as"),
    ("run --timeline-min .s true", "a time such as"), ("run --include= true", "needs a value"),
    ("run --timeline-min 99999999999999999999ns true", "a time such as")])
def test_bad_usage(work, words, cause):
    errors = work.run(CPROF, *words.split(), status=2).stderr
    assert cause in errors and "\033" not in errors
    assert not list(work.path.iterdir())


def test_a_program_built_with_the_flag_alone_from_a_moved_installation(work):
    for part in ("bin/cprof", "lib/libcprof.so.1"):
        (work.path / "a b" / part).parent.mkdir(parents=True)
        shutil.copy(PREFIX / part, work.path / "a b" / part)
    work.build("runtime/server.c", link=(), hooks=("-finstrument-functions",
               "-finstrument-functions-exclude-function-list=main"))
    shell(work, "printf 12 | 'a b/bin/cprof' run sh -c './prog; printf 3 | ./prog'")
    assert work.profile().calls["work"] == 300
    assert "libcprof_heap.so.1 is missing" in work.run("a b/bin/cprof", "run", "--heap", "./prog",
                                                       status=125).stderr


def test_a_static_program_takes_the_variables_but_no_library(work, servant):
    work.build("control/servant.c", "-static")
    for name in ("./prog", "prog"):
        errors = work.run(CPROF, "run", "--heap", "--exclude", "beta", name, "alpha 2", "beta 1",
                          PATH=f"/absent::{work.path}").stderr
        assert errors.count("\n") == 1 and "is linked statically" in errors
    assert calls_of(work.profile()) == {"session": 1, "alpha": 2}
    assert work.run(CPROF, "run", "--heap", servant, "alpha 2").stderr == ""


@BOTH_WAYS
def test_exit_statuses(work, servant, output):
    def run(*program, status):
        return work.run(CPROF, "run", "-o", output, *program, status=status, TMPDIR=work.path)

    run(servant, "exit 7", status=7)
    run(servant, "alpha 4", f"raise {signal.SIGKILL}", status=-signal.SIGKILL)
    assert work.profile(output).calls["alpha"] == 4
    (work.path / "text").touch()
    assert "Permission denied" in run("./text", status=126).stderr
    assert "No such file" in run("./absent", status=127).stderr
    (work.path / "text").chmod(0o755)
    assert "say ./text" in run("text", status=127).stderr
    assert not list(work.path.glob("cprof.*"))


@BOTH_WAYS
@pytest.mark.parametrize("number, to_group", [(signal.SIGTERM, False), (signal.SIGUSR1, False),
                                              (signal.SIGINT, True)])
def test_signals_reach_the_program_and_its_trace_is_kept(work, servant, output, number, to_group):
    with serving(work, "env", "--default-signal", CPROF, "run", "-o", output, servant) as program:
        program.do("alpha 3")
        (os.killpg if to_group else os.kill)(program.process.pid, number)
        assert program.process.wait(TIMEOUT) == -number
    assert work.profile(output).calls["alpha"] == 3


@BOTH_WAYS
def test_a_signal_that_the_program_handles(work, output):
    script = "trap 'exit 5' TERM; echo ready; read line"
    with started(work, CPROF, "run", "-o", output, "sh", "-c", script) as process:
        read_line(process.stdout)
        process.terminate()
        assert process.wait(TIMEOUT) == 5


def test_a_terminals_interrupt_spares_the_compressor_and_comes_once(work):
    master, slave = pty.openpty()
    # It computes first: a process without hooks that only starts and waits leaves no trace.
    script = ("import signal as s, time\nwhile time.process_time() < 0.1: pass\n"
              "s.pthread_sigmask(s.SIG_BLOCK, [2]); print(flush=True);"
              "s.sigwait([2]); exit(9 if s.sigtimedwait([2], 0.2) else 4)")
    with started(work, "setsid", "--ctty", CPROF, "run", "-o", "t.gz", sys.executable, "-c", script,
                 stdin=slave, start_new_session=False) as process:
        read_line(process.stdout)
        os.write(master, b"\x03")
        assert (process.wait(TIMEOUT), process.stderr.read().count(b"\n")) == (4, 1)  # no hooks
    os.close(master)
    os.close(slave)
    assert split_frames(gzip.decompress((work.path / "t.gz").read_bytes()))


@BOTH_WAYS
def test_the_program_inherits_signals_and_descriptors_unchanged(work, output):
    def state(*wrapper):
        def run(*program):
            return work.run("env", "--ignore-signal=CHLD,HUP", "--block-signal=USR2", *wrapper,
                            *program).stdout
        return (run("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"),
                [name for name in run("ls", "/proc/self/fd").split() if int(name) < 100])

    assert state(CPROF, "run", "-o", output) == state()


def test_killing_the_parent_kills_the_program_and_leaves_its_trace(work, servant):
    with serving(work, CPROF, "run", "-o", "t.gz", servant,
                 settings={"TMPDIR": work.path}) as program:
        program.do("alpha 2")
        program.process.kill()
        assert read_line(program.answers) == ""
    assert work.profile(*work.path.glob("cprof.*")).calls["alpha"] == 2


def test_it_waits_for_a_daemon_before_it_compresses(work, servant):
    with serving(work, CPROF, "run", "-o", "t.zst", servant) as program:
        program.do("daemon", "close")
        assert "waiting for the processes" in read_line(program.process.stderr)
        program.do("alpha 6")
        program.finish()
    assert calls_of(work.profile("t.zst")) == {"session": 1, "beta": 1, "alpha": 6}


def test_a_compressed_run_can_be_controlled_and_keeps_its_snapshots(work, servant):
    with serving(work, CPROF, "run", "--paused", "--compress", "zstd", servant) as program:
        *_, trace, action = read_line(program.process.stderr).split()
        program.do("alpha 1")
        ctl(work, action, trace=trace)
        program.do("alpha 20")
        ctl(work, "snapshot", "warm", trace=trace)
        program.do("alpha 300")
        program.finish()
    assert work.profile("trace.bin.zst").calls["alpha"] == 320
    assert span_of(work, "--from", "warm", "trace.bin.zst").calls["alpha"] == 300
    assert not os.path.exists(os.path.dirname(trace))


@pytest.mark.parametrize("command, cause", [
    ("cprof run -o absent/t.gz", "cannot write absent/t.gz: No such file"),
    ("cprof run -o /dev/fd/9", "Bad file descriptor"),
    ("cprof run -o /dev/fd/0 </dev/null", "Bad file descriptor"),
    ("TMPDIR=absent cprof run -o t.gz", "Set TMPDIR"),
    (f"PATH=/absent {CPROF} run -o t.zst", "cannot run zstd")])
def test_an_output_that_cannot_be_had_is_refused_before_the_program_starts(work, servant, command,
                                                                           cause):
    done = shell(work, f"{command} {servant} 'say started'", status=125)
    assert cause in done.stderr and "started" not in done.stdout + done.stderr
    assert not list(work.path.glob("cprof.*"))


@pytest.mark.parametrize("option, ending", [("", "| true"), ("--compress gzip", "| true"),
                                            ("", "> /dev/full")])
def test_traces_that_cannot_be_sent_are_kept(work, servant, option, ending):
    errors = shell(work, f"cprof run -o - {option} {servant} 'crowd 1' {ending}", status=125).stderr
    (kept,) = work.path.glob("cprof.*")
    assert f"the traces are kept in {kept}." in errors
    assert work.profile(kept).calls["alpha"] == 3 * 1024
