"""A program's arguments stay out of whatever is made to be passed on."""
import gzip
import json
import stat

import pytest

from support.exports import formats_of
from support.pack_writer import decode, encode, small_pack
from support import ANALYZER
from support.trace_writer import FIRST, compiler_trace

SECRET = "hunter2"
PRIVATE_FORMATS = {"text", "json"}
PROGRAM = """
#include <unistd.h>
int main(int count, char **words)
{
    if (count > 2 && fork() == 0)
        execl("./prog", "./prog", "--child=hunt" "er2", (char *)0);
    while (wait(0) > 0) {}
    return 0;
}
"""


def content(path):
    data = path.read_bytes()
    if data.startswith(b"\x89cpack"):
        data = b"\n".join(decode(data)["strings"])
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("latin-1")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def leaking_formats(work, command, *inputs, without=()):
    found = set()
    for name in set(formats_of(work, *command)) - set(without):
        done = work.run("sh", "-c", 'umask 022; exec "$@"', "sh", ANALYZER, *command, *inputs,
                        "--format", name, "-o", name)
        if SECRET in content(work.path / name) + done.stderr:
            found.add(name)
            assert mode(work.path / name) == 0o600, name
        elif "--keep-arguments" not in inputs and name not in PRIVATE_FORMATS:
            assert mode(work.path / name) == 0o644, name
        (work.path / name).unlink()
    return found


def packed_process(work, *inputs):
    work.analyze("pack", *inputs, "-o", "out.cprof")
    pack = decode((work.path / "out.cprof").read_bytes())
    assert SECRET not in content(work.path / "out.cprof")
    command, program, key = (pack["processes"][name][0]
                             for name in ("command", "program", "arguments_key"))
    return pack["strings"][command].decode(), pack["strings"][program].decode(), key


def test_only_text_and_json_have_them_unasked(work):
    (work.path / "prog.c").write_text(PROGRAM)
    work.build(work.path / "prog.c", "-include", "sys/wait.h")
    work.run("./prog", "-p", SECRET, CPROF_TIMELINE=1)
    assert len(work.profile().data["processes"]) > 1
    assert leaking_formats(work, [], "trace.bin") == PRIVATE_FORMATS
    assert leaking_formats(work, [], "trace.bin", "--keep-arguments") == PRIVATE_FORMATS | {
        "html", "flamegraph", "pprof", "callgrind", "speedscope", "dot"}
    assert packed_process(work, "trace.bin")[:2] == ("./prog", "prog")


def test_a_comparison_has_them_in_text_and_json_alone(work):
    for side in "old", "new":
        (work.path / side).mkdir()
        for run in range(2):
            trace = compiler_trace(run=run + 1, arguments=(b"./app", f"{SECRET}{run}".encode()))
            trace.write(work, f"{side}/{run}.bin")
    assert leaking_formats(work, ["diff"], "old", "new") == PRIVATE_FORMATS


def test_a_pack_keeps_them_only_when_asked_each_time(work):
    compiler_trace(arguments=(b"./app", SECRET.encode())).write(work)
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "kept.cprof")
    assert mode(work.path / "kept.cprof") == 0o600
    assert leaking_formats(work, [], "kept.cprof", without=["chrome", "lcov"]) == PRIVATE_FORMATS
    assert packed_process(work, "kept.cprof") == packed_process(work, "trace.bin")


def test_the_key_tells_commands_apart_in_any_pack(work):
    old = small_pack()
    old["strings"][2:] = [b"./app -p two words " + SECRET.encode(), b"app"]
    old["processes"]["program"] = [3]
    (work.path / "old.cprof").write_bytes(encode(old))
    compiler_trace(arguments=(b"./app", b"-p", b"two words", SECRET.encode())).write(work)
    compiler_trace(arguments=(b"./app", b"-q")).write(work, "other.bin")
    same = packed_process(work, "trace.bin")
    (work.path / "out.cprof").rename(work.path / "bare.cprof")
    assert packed_process(work, "old.cprof") == packed_process(work, "bare.cprof") == same
    assert packed_process(work, "other.bin")[2] not in (0, same[2])


@pytest.mark.parametrize("first, executable, name", [
    ("./app --password=hunter2", "/bin/app", "./app"),
    ("./app --url=db/hunter2", "/bin/app", "./app"),
    ("./app\thunter2", "/bin/app", "./app"),
    ("worker: hunter2", "/bin/app", "worker:"),
    ("worker hunter2 /bin/app", "/bin/app", "app"),
    ("--password=hunter2", "/bin/app", "--password"),
    ("./my app", "/bin/my app", "./my app"),
    ("/opt/My Tools/app", "/opt/My Tools/app", "app"),
    ("/opt/My Tools/link", "/opt/My Tools/app", "app"),
    ("bin/link", "/bin/app", "bin/link"),
])
def test_the_first_argument_may_be_a_whole_command_line(work, first, executable, name):
    trace = compiler_trace(arguments=(first.encode(), b"hunter2"), lost_children=1, flags=FIRST)
    trace.module(executable.encode())
    trace.write(work)
    process = packed_process(work, "trace.bin")
    assert process[:2] == (name, name.split("/")[-1])
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "kept.cprof")
    (work.path / "out.cprof").rename(work.path / "bare.cprof")
    assert packed_process(work, "kept.cprof") == packed_process(work, "bare.cprof") == process
    done = work.analyze("trace.bin", "--format", "html")
    assert SECRET not in done.stdout + done.stderr
    assert f"warning: {process[1]} (pid 100) forked" in done.stderr
    assert work.profile().data["processes"][0]["command"] == first + " hunter2"


def test_a_packs_warnings_lose_them_too(work):
    old = small_pack()
    old["strings"][2:] = [b"app --url=db/hunter2", b"hunter2", b"hunter2 leaks. Mend hunter2."]
    old["processes"]["program"], old["warnings"] = [3], {"text": [4]}
    (work.path / "old.cprof").write_bytes(encode(old))
    assert packed_process(work, "old.cprof")[:2] == ("app", "app")
    assert work.profile("out.cprof").data["warnings"] == ["app leaks. Mend app."]


def test_an_old_file_becomes_no_more_readable_than_the_trace(work):
    compiler_trace().write(work).chmod(0o600)
    output = work.path / "out.json"
    output.touch()
    output.chmod(0o666)
    work.analyze("trace.bin", "-o", output)
    assert json.loads(output.read_text())["complete"] and mode(output) == 0o600


def test_a_report_with_no_arguments_is_not_made_private(work):
    compiler_trace(arguments=(b"./app",)).write(work).chmod(0o600)
    work.run("sh", "-c", 'umask 022; "$0" trace.bin -o out.json', ANALYZER)
    assert mode(work.path / "out.json") == 0o644
