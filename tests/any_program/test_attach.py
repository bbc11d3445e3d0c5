"""`cprof attach`."""
import os
import re
import signal
from contextlib import contextmanager

import pytest

from support import PREFIX, TIMEOUT
from support.any_program import PART_MS, build_plugin
from support.control import CPROF, ctl, read_line, serving, started
from support.runs import AS_USER, IS_ROOT, is_whole, open_workspace
from support.sampling import WITHOUT_PERF
from support.stacks import built_once, is_about, stacks, under


@contextmanager
def attached(work, pid, *options, command=(CPROF,), stop=signal.SIGINT):
    with started(work, *command, "attach", pid, *options) as process:
        assert "sampling" in read_line(process.stderr)
        yield process
        if stop:
            process.send_signal(stop)
        assert process.wait(TIMEOUT) == 0


def what_a_process_has(pid):
    with open(f"/proc/{pid}/status") as status, open(f"/proc/{pid}/maps") as maps:
        kept = re.findall(r"^(?:Sig[BIC]\w+|TracerPid|Threads|VmLck|VmPin):.*", status.read(), re.M)
        return kept, maps.read(), sorted(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.parametrize("kind", ["plain", "static"])
def test_present_and_later_threads_and_children(work, request, kind):
    with serving(work, request.getfixturevalue(kind), "work", "hire", "serve") as server:
        with attached(work, server.pid):
            server.do("order", "thread", "child")
        server.do("work")
        server.finish()
    times, profile = stacks(work), work.profile()
    for name in ("in_old_thread", "in_old_child", "in_new_thread", "in_new_child"):
        assert is_about(under(times, name), PART_MS), times
    assert under(times, "inner") == 0 and under(times, "main", "child", "in_new_child") > 0
    assert is_whole(profile) and profile.data["rooted_share"] >= 0.98
    assert profile.data["processes"][0]["pid"] == server.pid
    assert profile["order"]["total_wait_ns"] > PART_MS * 1e6


def test_an_ordinary_users_process_notices_nothing(plain):
    with open_workspace(plain) as work:
        work.run("cp", "-r", PREFIX / "bin", ".")
        with serving(work, *AS_USER, "./plain", "sleepers", "serve") as server:
            before = what_a_process_has(server.pid)
            for _ in range(3):
                with attached(work, server.pid, command=(*AS_USER, "bin/cprof")):
                    assert what_a_process_has(server.do("work")) == before
                assert len(work.profile().data["threads"]) == 51
                assert is_about(under(stacks(work), "main", "work", "inner"), PART_MS)
            with attached(work, server.pid, command=(*AS_USER, "bin/cprof"), stop=None) as sampler:
                sampler.kill()
                sampler.wait = lambda *_, **__: 0
            assert what_a_process_has(server.do("work")) == before
            server.finish()


def test_threads_that_start_meanwhile_are_sampled_once(work, plain):
    with serving(work, plain, "sleepers", "churn", "serve") as server:
        for _ in range(3):
            work.run(CPROF, "attach", server.pid, "--duration", "300ms")
            threads = work.profile().data["threads"]
            samples, cpu_ns = (sum(thread[key] for thread in threads)
                               for key in ("samples", "cpu_ns"))
            assert 0.4 < samples / 2000 / (cpu_ns / 1e9) < 1.15
            assert len({thread["tid"] for thread in threads}) == len(threads) > 52


def test_it_stops_when_the_process_ends(work, plain):
    with serving(work, plain, "serve") as server:
        with attached(work, server.pid, "-o", "t.%p.bin", stop=None):
            server.do("work")
            server.finish()
    assert is_about(under(stacks(work, f"t.{server.pid}.bin"), "inner"), PART_MS)


def test_top_and_ctl_work_meanwhile(work, plain):
    with serving(work, plain, "serve") as server, attached(work, server.pid, stop=signal.SIGTERM):
        server.do("work")
        screen = work.run(CPROF, "top", "trace.bin", "--count", "1").stdout
        assert "1 running" in screen and re.search(r"ms +inner ", screen)
        ctl(work, "snapshot", "worked")
        server.do("thread")
    span = stacks(work, "--from", "worked", "trace.bin")
    assert under(span, "inner") == 0 and is_about(under(span, "in_new_thread"), PART_MS)
    assert "0 running" in work.run(CPROF, "top", "trace.bin").stdout


def test_a_compressed_trace_and_a_threads_id(work, plain):
    with serving(work, plain, "hire", "serve") as server:
        thread = max(map(int, os.listdir(f"/proc/{server.pid}/task")),
                     key=lambda tid: tid != server.pid)
        with attached(work, thread, "-o", "run.gz", "--hz", "500"):
            server.do("work")
    profile = work.profile("run.gz")
    assert profile.data["processes"][0]["pid"] == server.pid
    assert 30 < sum(thread["samples"] for thread in profile.data["threads"]) < 80


def test_a_trace_that_cannot_grow_is_still_delivered(work, plain):
    with serving(work, plain, "sleepers", "serve") as server:
        done = work.run("prlimit", "--fsize=8000", CPROF, "attach", server.pid, "--duration=300ms",
                        "-o", "run.gz", status=1)
    assert "incomplete" in done.stderr and not work.profile("run.gz").data["complete"]


def test_a_deleted_library_is_unwound_from_memory(plain):
    with open_workspace(plain) as work:
        work.run("cp", "-r", PREFIX / "bin", ".")
        build_plugin(work)
        work.run("sh", "-c", "mkdir symbols && cp plugin.so symbols/other")
        with serving(work, *AS_USER, "./plain", "deleted", "serve") as server:
            with attached(work, server.pid, command=(*AS_USER, "bin/cprof")):
                server.do("plugin")
        times = stacks(work, "--symbols", "symbols", "trace.bin")
    assert is_about(under(times, "main", "plugin", "burn_in_plugin"), PART_MS), times


def test_a_live_trace_of_the_processs_own_is_left_alone(work, tmp_path_factory, plain):
    hooked = built_once(tmp_path_factory, "../any_program/scenes.c")
    with serving(work, hooked, "serve") as server:
        with attached(work, server.pid):
            server.do("work")
        server.finish()
    assert work.profile().calls["inner"] == 1
    assert is_about(under(stacks(work, f"trace.bin.{server.pid}"), "work", "inner"), PART_MS)


def refusal(work, *command, status=1):
    (work.path / "trace.bin").write_text("earlier")
    message = work.run(*command, status=status).stderr
    assert (work.path / "trace.bin").read_text() == "earlier"
    return message


@pytest.mark.parametrize("words, cause", [
    ([], "name a process"), (["redis"], "not a process id"), (["0"], "not a process id"),
    (["1", "2"], "one process"), (["1 2"], "one process"), (["1", "--duration", "soon"], "10s"),
    (["1", "--hz", "fast"], "whole number"), (["1", "--heap"], "no option")])
def test_bad_usage(work, words, cause):
    assert cause in refusal(work, CPROF, "attach", *words, status=2)


def test_refusals_name_the_cause_and_the_way_out(plain):
    with open_workspace(plain) as work:
        work.run("cp", "-r", PREFIX / "bin", ".")
        attach = [*AS_USER, "bin/cprof", "attach"]
        assert "no such process" in refusal(work, *attach, 2**22 + 1)
        with serving(work, *AS_USER, "./plain", "sleepers", "serve") as server:
            assert "CAP_PERFMON" in refusal(work, *WITHOUT_PERF, *attach, server.pid)
            assert "ulimit -Hn" in refusal(work, "prlimit", "--nofile=40", *attach, server.pid)
            server.do("hide")
            assert re.search("undumpable.*sudo", refusal(work, *attach, server.pid))
        if IS_ROOT:
            with serving(work, "./plain", "serve") as server:
                assert re.search("another user, root.*sudo", refusal(work, *attach, server.pid))


def test_a_paranoid_kernel_is_named(plain):
    if not IS_ROOT:
        pytest.skip("only root can put another setting in the kernel's place")
    with open_workspace(plain) as work, serving(work, *AS_USER, "./plain", "serve") as server:
        work.run("cp", "-r", PREFIX / "bin", ".")
        (work.path / "level").write_text("4\n")
        message = refusal(work, "unshare", "--mount", "sh", "-c",
                          'mount --bind level /proc/sys/kernel/perf_event_paranoid && exec "$@"',
                          "sh", *WITHOUT_PERF, *AS_USER, "bin/cprof", "attach", server.pid)
    assert "paranoid is 4" in message and "sysctl kernel.perf_event_paranoid=2" in message
