"""The sampler's own process: the program must not depend on it, nor notice it."""
import os
import select
import signal
from pathlib import Path

import pytest

from support import PREFIX, TIMEOUT, Profile
from support.control import CPROF, build_servant, ctl, read_line, serving, shell, started, wait_for
from support.needs import need_perf_events
from support.runs import is_whole
from support.stacks import LIGHT, built_once, is_about, stacks, under
from support.variants import header_field, injecting, was_injected

SAMPLED_OUTSIDE, PART_MS = 512, 100


@pytest.fixture(autouse=True)
def perf_events():
    need_perf_events()


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory)


@pytest.fixture
def scenes(tmp_path_factory):
    return built_once(tmp_path_factory, "timer_scenes.c")


def sampler_of(pid):
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    (offer,) = [variable for variable in variables if variable.startswith("CPROF_SAMPLER=")]
    return int(offer.partition("=")[2].partition(":")[0], 16)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def is_sealed(trace):
    return header_field(trace, 248, "Q") != 0


def test_the_program_inherits_all_unchanged(work):
    look = ("sh -c 'grep -E ^Sig[BI] /proc/self/status; ls /proc/self/fd; cat /proc/self/limits; "
            "pwd; exit 7' 5</dev/null <&-; echo $?")
    assert (shell(work, f"trap '' USR1 CHLD; cprof run --light {look}").stdout ==
            shell(work, f"trap '' USR1 CHLD; cprof run {look}").stdout)


def typed(work, line, *steps):
    """Types a line into an interactive shell. A step is a text to wait for, and keys to press."""
    terminal, inner = os.openpty()
    with started(work, "setsid", "--ctty", "bash", "--norc", "-i", stdin=inner, stdout=inner,
                 stderr=inner, start_new_session=False, settings={"HISTFILE": ""}) as process:
        os.write(terminal, f"PATH={PREFIX}/bin:$PATH; {line}\n".encode())
        for awaited, keys in (*steps, ("", "exit\n")):
            seen = b""
            while awaited.encode() not in seen:
                assert select.select([terminal], [], [], TIMEOUT)[0], seen
                seen += os.read(terminal, 1)
            os.write(terminal, keys.encode())
        process.wait(TIMEOUT)
    os.close(inner)
    os.close(terminal)


def test_a_program_that_makes_its_own_group_keeps_the_terminal(work, scenes):
    typed(work, f"cprof run --light timeout 100 sh -c 'echo ask$?; read x; exec {scenes} $x' && "
                "cprof-analyze trace.bin -o report.json; echo end$?", ("ask0", "in_user\n"),
          ("end0", ""))
    profile = Profile((work.path / "report.json").read_text())
    assert profile.samplers() == {"perf"} and not profile.data["warnings"]
    assert is_about(profile["in_user"]["total_cpu_ns"] / 1e6, PART_MS)


@pytest.mark.parametrize("before", ["", "true |"])
def test_a_program_that_stops_itself_gives_the_terminal_back(work, before):
    typed(work, f"{before} cprof run --light sh -c 'kill -TSTP $$; echo woken$?'",
          ("Stopped", "fg\n"), ("woken0", ""))


def test_a_pipe_that_the_program_closes_is_closed(work):
    with started(work, *LIGHT, "sh", "-c", "exec >&-; read line") as process:
        assert read_line(process.stdout) == "" and process.poll() is None


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_program_and_then_the_sampler(work, servant, number):
    with serving(work, *LIGHT, servant) as program:
        sampler = sampler_of(program.do("spin 100"))
        program.process.send_signal(number)
        assert program.process.wait() == -number
    wait_for(lambda: has_ended(sampler))
    assert under(stacks(work), "spin") > 0


def test_a_running_program_can_be_read_and_paused(work, servant):
    with serving(work, *LIGHT[:-1], "--paused", servant) as program:
        program.do("outer", "spin 100", "leave")
        ctl(work, "resume")
        program.do("spin 200")
        wait_for(lambda: under(stacks(work), "spin") > 0)
        ctl(work, "pause")
        program.do("inner", "spin 100", "leave")
        assert program.finish() == ""
    times = stacks(work)
    assert under(times, "outer") == under(times, "inner") == 0 < under(times, "spin")


def test_a_daemon_is_sampled_after_the_command_has_returned(work, servant):
    with serving(work, *LIGHT, servant) as program:
        daemon = program.do("daemon")
        assert program.process.wait() == 0 and is_sealed(work.path / "trace.bin")
        sampler = sampler_of(daemon)
        held = {os.readlink(link) for link in Path(f"/proc/{sampler}/fd").iterdir()}
        assert not any(name.startswith("pipe:") for name in held) and os.getsid(sampler) == sampler
        program.do("spin 200")
        program.finish()
    wait_for(lambda: has_ended(sampler))
    profile = work.profile()
    assert is_whole(profile) and profile.samplers() == {"perf"} and under(stacks(work), "spin") > 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_time_that_the_sampler_missed_is_unsampled(work, scenes, number):
    script = f"sleep 0.05; kill -{number} $((0x${{CPROF_SAMPLER%%:*}}))"
    parts = ["in_user"] * 6
    with started(work, *LIGHT, "sh", "-c", f"({script}) & exec {scenes} {' '.join(parts)} sort",
                 ) as process:
        assert process.communicate() == (b"", b"") and process.returncode == 0
    times, profile = stacks(work), work.profile()
    assert profile.data["complete"] and profile.calls["in_user"] == 7
    assert under(times, "sort") == 0 and is_about(sum(times.values()), 7 * PART_MS), times
    assert profile.data["warnings"][0].startswith("No sample saw")


def test_a_sampler_that_was_held_up_finds_its_way_again(work, servant):
    with serving(work, *LIGHT[:-1], "--hz", 50000, servant) as program:
        sampler = sampler_of(program.pid)
        os.kill(sampler, signal.SIGSTOP)
        program.do("spin 50", "fork")  # overflows the ring, but is too short for a warning
        os.kill(sampler, signal.SIGCONT)
        wait_for(lambda: program.do("inner", "spin 50", "leave") and under(stacks(work), "inner"))
        program.do("leave")
        assert program.finish() == ""
    assert is_whole(work.profile()) and stacks(work)["[unsampled]"] > 0


@pytest.mark.parametrize("how", [
    "CPROF_SAMPLER=$(cprof run --light printenv CPROF_SAMPLER) CPROF_TIME=light",
    "cprof run --light sh -c 'p=$((0x${CPROF_SAMPLER%%:*})); kill -9 $p; "
    "while [ -e /proc/$p ]; do sleep 0.01; done; \"$@\"' sh",
    "cprof run --light unshare --map-root-user --pid --fork",
    "cprof run --light sh -c 'CPROF_OUTPUT=- \"$@\" >new; mv new trace.bin' sh"])
def test_a_process_that_cannot_be_served_uses_the_timer(work, scenes, how):
    shell(work, f"{how} {scenes} in_user")
    assert work.profile().samplers() == {"timer"}
    assert is_about(under(stacks(work), "main", "in_user"), PART_MS)


def test_a_process_that_is_no_descendant_uses_the_timer(work, scenes):
    with started(work, *LIGHT, "sh", "-c", "echo $CPROF_SAMPLER; read line",
                 settings={"CPROF_OUTPUT": "other.bin"}) as process:
        work.run(scenes, "in_user", CPROF_TIME="light",
                 CPROF_SAMPLER=read_line(process.stdout).strip())
    assert work.profile().samplers() == {"timer"}


def test_without_perf_events_the_timer_takes_over_in_silence(work, scenes):
    done = work.run(*injecting("perf_event_open", "error=EACCES"), *LIGHT, scenes, "in_user")
    assert was_injected(work) and done.stderr == "" and work.profile().samplers() == {"timer"}


def test_a_child_in_another_mode_is_left_alone(work, scenes):
    work.run(*LIGHT, "env", "CPROF_TIME=cycles", "CPROF_OUTPUT=own.bin", scenes, "in_user")
    profile = work.profile("own.bin")
    assert profile.data["timing"] == "cycles" and profile.samplers() == {None}
    assert is_sealed(work.path / "own.bin")


@pytest.mark.parametrize("command, trace", [
    ("cprof run --light -o trace.bin.gz {}", "trace.bin.gz"),
    ("cprof run --light -o - {} | cat >stream", "stream"),
    (f"taskset -c {min(os.sched_getaffinity(0))} cprof run --light {{}}", "trace.bin"),
    ("cprof run --light cprof run --light {}", "trace.bin")])
def test_other_ways_to_run(work, scenes, command, trace):
    assert shell(work, command.format(f"{scenes} in_user")).stderr == ""
    assert is_about(under(stacks(work, trace), "main", "in_user"), PART_MS)
    profile = work.profile(trace)
    assert is_whole(profile) and profile.samplers() == {"perf"}


def test_both_writers_grow_the_trace_at_once(work, servant):
    work.run(CPROF, "run", "--light", "--hz", 20000, servant, *["thread", "spin 1", "leave"] * 700)
    profile = work.profile()
    assert is_whole(profile) and profile.calls["spin"] == 700
    assert (work.path / "trace.bin").stat().st_size > 512 << 10  # beyond its first extents


def test_a_trace_that_is_deleted_is_written_again_with_its_samples(work, servant):
    with serving(work, *LIGHT, servant) as program:
        program.do("spin 100")
        wait_for(lambda: under(stacks(work), "spin") > 0)
        (work.path / "trace.bin").unlink()
        assert "written again" in program.finish()
    assert is_whole(work.profile()) and under(stacks(work), "spin") > 0
