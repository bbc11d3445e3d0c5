"""What -o may replace."""
import gzip
import os
import shutil
import subprocess

import pytest

from support.exports import formats_of
from support import ANALYZER, TESTS, TIMEOUT
from support.trace_writer import compiler_trace

COMMANDS = [["trace.bin", "--format=text"], ["trace.bin", "--format=folded"], ["pack", "trace.bin"],
            ["diff", "trace.bin", "trace.bin", "--format=json"]]
FOREIGN = {
    "notes.txt": b"Command   list\nchapter 1\n",
    "app.c": b"int main(void) { return 0; }\n",
    "package.json": b'{\n  "version": 1,\n  "name": "app"\n}\n',
    "logo.svg": b'<?xml version="1.0" encoding="UTF-8"?>\n<svg width="1"></svg>\n',
    "index.html": b"<!doctype html>\n<html>\n<title>About cprof</title>\n",
    "people.csv": b"name,symbol\n",
    "perf.folded": b"main;parse 10\n",
    "gcov.info": b"TN:\nSF:/src/app.c\nDA:1,1\nend_of_record\n",
    "go.pb.gz": gzip.compress(b"\x0a\x04\x08\x01\x10\x022\x002\x05calls2\x05count\x0a"),
    "callgrind.out": b"# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\n",
    "graph.dot": b"digraph calls {\n  a -> b;\n}\n",
}


@pytest.fixture(autouse=True)
def trace(work):
    return compiler_trace().write(work)


def check_refused(work, name, *command, status=1):
    before = (work.path / name).read_bytes()
    message = work.analyze(*command, "-o", name, status=status).stderr
    assert (work.path / name).resolve().name in message
    assert "will not be overwritten. Give -o another name" in message
    assert (work.path / name).read_bytes() == before


def shell(work, script, status=0):
    return work.run("sh", "-c", script, ANALYZER, status=status)


@pytest.mark.parametrize("name", FOREIGN)
def test_a_file_of_another_maker_is_kept(work, name):
    (work.path / name).write_bytes(FOREIGN[name])
    for command in COMMANDS + [["trace.bin"]] * (name not in ("app.c", "gcov.info")):
        check_refused(work, name, *command)


def test_inputs_are_kept_under_any_name(work, trace):
    shutil.copy(TESTS / "programs/analyzer/kitchen.c", work.path)
    work.run(work.build(work.path / "kitchen.c"))
    compiler_trace().write(work, "other.bin")
    (work.path / "other.gz").write_bytes(gzip.compress((work.path / "other.bin").read_bytes()))
    (work.path / "soft").symlink_to("prog")
    os.link(work.path / "kitchen.c", work.path / "hard")
    for name in "prog", "soft", "hard", f"../{work.path.name}/trace.bin", "other.bin", "other.gz":
        for command in COMMANDS:
            check_refused(work, name, *command, status=2 if "." in name else 1)


def test_a_pack_replaces_a_pack(work):
    for _ in range(2):
        work.analyze("pack", "trace.bin", "-o", "named.cprof")
        work.analyze("pack", ".", "-o", "beside.cprof")


@pytest.mark.parametrize("command", [["trace.bin"], ["diff", "trace.bin", "trace.bin"]])
def test_every_report_can_be_written_again(work, command):
    work.run(work.build(TESTS / "programs/analyzer/kitchen.c"), CPROF_TIMELINE=1)
    for name in formats_of(work, *command[:-2]):
        shell(work, f'"$0" {" ".join(command)} --format {name} > {name}')
        for _ in range(2):
            work.run(ANALYZER, *command, "--format", name, "-o", name)
        if name not in ("folded", "lcov"):  # a copy has no attribute
            shutil.copyfile(work.path / name, work.path / "copy")
            work.run(ANALYZER, *command, "-o", "copy")


@pytest.mark.parametrize("name", ["out.txt", "out.folded"])
def test_a_report_that_was_written_over_is_cprofs_no_more(work, name):
    work.analyze("trace.bin", "-o", name)
    (work.path / name).write_text("x" * ((work.path / name).stat().st_size - 3) + " 1\n")
    check_refused(work, name, "trace.bin")


def test_a_file_that_appears_meanwhile_is_kept(work, trace):
    os.mkfifo(work.path / "pipe")
    with subprocess.Popen([ANALYZER, "pipe", "-o", "out.txt"], cwd=work.path) as analyzer:
        with open(work.path / "pipe", "wb") as pipe:
            (work.path / "out.txt").write_text("mine")
            pipe.write(trace.read_bytes())
        assert analyzer.wait(TIMEOUT) == 1
    assert (work.path / "out.txt").read_text() == "mine"
    assert sorted(os.listdir(work.path)) == ["out.txt", "pipe", "trace.bin"]


@pytest.mark.parametrize("name, number", [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7)])
def test_a_descriptor_is_written_not_replaced(work, name, number):
    (work.path / "log").write_text("earlier\n")
    shell(work, f'"$0" trace.bin -o {name} {number}>> log')
    assert (work.path / "log").read_text().startswith("earlier\nCommand")
    shell(work, f'"$0" trace.bin -o {name} {number}>> trace.bin', status=2)


def test_empty_files_and_devices_are_ordinary(work):
    for command in COMMANDS:
        (work.path / "empty").write_text("")
        work.analyze(*command, "-o", "empty")
        assert (work.path / "empty").stat().st_size > 0
        work.analyze(*command, "-o", "/dev/null")


def test_a_link_to_nothing_stays_a_link(work):
    (work.path / "in").mkdir()
    (work.path / "in/link").symlink_to("target")
    (work.path / "loop").symlink_to("loop")
    work.analyze("trace.bin", "-o", "in/link")
    assert (work.path / "in/target").read_text().startswith("Command")
    assert "cannot write loop" in work.analyze("trace.bin", "-o", "loop", status=1).stderr
    assert (work.path / "in/link").is_symlink() and (work.path / "loop").is_symlink()
