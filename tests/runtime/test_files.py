"""Where traces go, what happens to earlier ones, and the settings that say so."""
import contextlib
import os
import re
import shutil
import socket
import subprocess
import time

import pytest

from support import Workspace, environment


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    shop = Workspace(tmp_path_factory.mktemp("programs"))
    for name in ("simple", "family", "server"):
        shop.build(f"runtime/{name}.c", output=name)
    return shop.path


def names(work):
    return sorted(path.name for path in work.path.iterdir())


def only_line(text):
    assert re.fullmatch(r"cprof: [ -~]+\n", text), text
    return text


@contextlib.contextmanager
def serving(work, programs, *arguments):
    with subprocess.Popen([programs / "server", *arguments], cwd=work.path, env=environment(),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        assert server.stdout.readline() == b"ready\n"
        yield server
        server.stdin.close()
        server.stdout.read()


def request(server):
    server.stdin.write(b"?")
    assert server.stdout.readline() == b"ready\n"


def test_the_run_before_is_kept_with_all_its_files(work, programs):
    for calls in (1, 10, 100):
        work.run(programs / "family", calls)
    assert len(names(work)) == 6
    assert len([name for name in names(work) if name.endswith(".old")]) == 3
    assert work.profile().calls["work"] == 300
    assert work.profile("trace.bin.old").calls["work"] == 30
    assert work.profile(".").calls["work"] == 300


def test_a_foreign_file_at_the_name_is_kept(work, programs):
    (work.path / "trace.bin").write_text("precious")
    work.run(programs / "simple")
    assert (work.path / "trace.bin.old").read_text() == "precious"
    assert work.profile().calls["work"] == 1000


@pytest.mark.parametrize("arguments", [[], ["close"], ["fork"]], ids=str)
def test_a_run_that_is_still_writing_keeps_its_name(work, programs, arguments):
    with serving(work, programs, *arguments) as server:
        request(server)
        pid = work.run(programs / "family", 7).stdout.strip()
        request(server)
    assert work.profile().calls["work"] == 200
    assert work.profile(f"trace.bin.{pid}").calls["work"] == 21
    assert not [name for name in names(work) if name.endswith(".old")]


def test_programs_started_together_all_keep_their_profiles(work, programs):
    work.run(programs / "simple")
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(subprocess.Popen(
            [programs / "server"], cwd=work.path, env=environment(), stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, bufsize=0)) for _ in range(12)]
        for server in servers:
            assert server.stdout.readline() == b"ready\n"
            request(server)
        for server in servers:
            server.stdin.close()
    assert work.profile(".").calls["work"] == 1200
    assert work.profile("trace.bin.old").calls["work"] == 1000


def test_a_trace_is_read_while_it_is_written_and_after_a_kill(work, programs):
    with serving(work, programs) as server:
        for requests in (1, 2):
            request(server)
            profile = work.profile()
            assert profile.edges["answer", "work"] == 100 * requests
            assert profile.calls["await_request"] == requests + 1
            assert profile.data["processes"][0]["ending"] == "running"
        server.kill()
        server.wait()
    profile = work.profile()
    assert profile.calls["work"] == 200
    assert profile.data["processes"][0]["ending"] == "abrupt"
    assert str(server.pid) in " ".join(profile.data["warnings"])


def test_escapes_in_the_name(work, programs):
    before = int(time.time())
    pid = work.run(programs / "family", 0, CPROF_OUTPUT="%h,%r,%t,%p,%%", PMI_RANK=5).stdout.strip()
    (name,) = [name for name in names(work) if f",{pid}," in name]
    host, rank, when, _, percent = name.split(",")
    assert (host, rank, percent) == (socket.gethostname(), "5", "%")
    assert before <= int(when) <= time.time()


def test_with_the_pid_in_the_name_each_process_has_its_own(work, programs):
    work.run(programs / "family", 1, CPROF_OUTPUT="%p.bin")
    pid = work.run(programs / "family", 10, CPROF_OUTPUT="%p.bin").stdout.strip()
    assert [bool(re.fullmatch(r"\d+\.bin", name)) for name in names(work)] == [True] * 6
    assert work.profile(f"{pid}.bin").calls["work"] == 30


def test_ranks_do_not_share_a_name(work, programs):
    for rank in (0, 1):
        work.run(programs / "simple", OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE=2)
    assert names(work) == ["trace.0.bin", "trace.1.bin"]
    assert sorted(process["rank"] for process in work.profile(".").data["processes"]) == [0, 1]


def test_a_child_with_another_output_starts_its_own_run(work, programs):
    work.run(programs / "simple", f"CPROF_OUTPUT=other.bin {programs}/family 5")
    assert work.profile().calls["work"] == 1000
    assert work.profile("other.bin").calls["work"] == 15


@pytest.mark.parametrize("output", ["trace.bin", "chosen.bin", "%p.bin"])
def test_descendants_without_environment_or_directory_stay_in_the_run(work, programs, output):
    (work.path / "elsewhere").mkdir()
    inner = f"env -i {programs}/simple 'env -i {programs}/family 5'"
    work.run(programs / "simple", f"cd elsewhere && {inner}", CPROF_OUTPUT=output)
    assert not list((work.path / "elsewhere").iterdir())
    assert work.profile(min(set(names(work)) - {"elsewhere"}, key=len)).calls["work"] == 2015


@pytest.mark.parametrize("path, reason", [
    ("missing/trace.bin", "No such file"), (".", "Is a directory"), ("pipe", "Nothing is reading"),
    ("x" * 300, "too long"), ("line\nbreak\x1b[0m/trace.bin", "No such file"),
], ids=["missing", "directory", "pipe", "long", "escapes"])
def test_an_unwritable_path_gives_one_line(work, programs, path, reason):
    os.mkfifo(work.path / "pipe")
    done = work.run(programs / "family", CPROF_OUTPUT=path)
    assert reason in only_line(done.stderr)
    assert names(work) == ["pipe"]


@pytest.mark.parametrize("name, value", [
    ("CPROF_CLOCK", "sundial"), ("CPROF_RECORDS", "0"), ("CPROF_RECORDS", "-1"),
    ("CPROF_RECORDS", "12x"), ("CPROF_RECORDS", "9" * 30), ("CPROF_OUTPUT", "a%q"),
    ("CPROF_OUTPUT", "a%"), ("CPROF_OUTPUT", "x" * 5000), ("CPROF_CLOCK", "\x01" * 5000),
    ("CPROF_PAUSED", "maybe"), ("CPROF_TIMELINE", "2"), ("CPROF_TIMELINE_MIN", "5 days"),
    ("CPROF_TIMELINE_DEPTH", "0"), ("CPROF_TIMELINE_RING", "65537"),
    ("CPROF_SNAPSHOT_EVERY", "1ns"), ("CPROF_NO_LEAK_SCAN", "perhaps"),
], ids=lambda value: ascii(value[:14]))
def test_a_bad_value_gives_one_line_for_the_run_and_is_ignored(work, programs, name, value):
    done = work.run(programs / "simple", programs / "simple", **{name: value})
    assert name in only_line(done.stderr) and "expected" in done.stderr
    assert work.profile().calls["work"] == 2000


@pytest.mark.parametrize("target_exists", [True, False])
def test_never_writes_through_a_symlink(work, programs, target_exists):
    target = work.path / "target"
    if target_exists:
        target.write_text("precious")
    for name in ("trace.bin", "trace.bin.old"):
        (work.path / name).symlink_to(target)
    work.run(programs / "simple")
    assert target.read_text() == "precious" if target_exists else not target.exists()
    assert work.profile().calls["work"] == 1000


def test_never_writes_through_a_hard_link(work, programs):
    (work.path / "target").touch()
    os.link(work.path / "target", work.path / "trace.bin")
    work.run(programs / "simple")
    assert (work.path / "target").stat().st_size == 0
    assert work.profile().calls["work"] == 1000


def test_a_privileged_program_ignores_the_settings(work):
    """Root can give a program any group. Others can only act out the kernel's AT_SECURE."""
    if os.geteuid() == 0:
        work.build("runtime/simple.c", link=("-static", "-lcprof"))
        shutil.chown(work.path / "prog", group=12345)
        (work.path / "prog").chmod(0o2755)
    else:
        (work.path / "secure.c").write_text(
            "#include <sys/auxv.h>\n"
            "unsigned long __real_getauxval(unsigned long);\n"
            "__attribute__((no_instrument_function))\n"
            "unsigned long __wrap_getauxval(unsigned long type)\n"
            "{ return type == AT_SECURE ? 1 : __real_getauxval(type); }\n")
        work.build("runtime/simple.c", "secure.c", "-Wl,--wrap=getauxval",
                   link=("-Wl,-Bstatic", "-lcprof", "-Wl,-Bdynamic"))
    done = work.run("./prog", CPROF_OUTPUT="chosen.bin", CPROF_CLOCK="sundial")
    assert (done.stdout, done.stderr) == ("total 1000\n", "")
    assert not (work.path / "chosen.bin").exists()
    assert (work.path / "trace.bin").stat().st_mode & 0o077 == 0
