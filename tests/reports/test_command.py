"""Options, exit statuses and output files."""
import json
import os
import resource
import stat
import subprocess

import pytest

from support import SANITIZED_ANALYZER, TIMEOUT, comparable
from support.trace_writer import compiler_trace, tree_trace

FORMATS = {"text": ".txt", "json": ".json", "csv": ".csv", "folded": ".folded",
           "flamegraph": ".svg"}


@pytest.fixture(autouse=True)
def trace(work):
    return compiler_trace().write(work)


def test_help_and_version(work):
    words = work.analyze("--help").stdout.split()
    assert {"--format", "--limit", "--per-thread", "--symbols", *FORMATS} <= set(words)
    assert work.analyze("--version").stdout.startswith("cprof-analyze 0.")


@pytest.mark.parametrize("arguments, words", [
    ("--frmat json trace.bin", "no option '--frmat'"),
    ("--form json trace.bin", "no option"),
    ("trace.bin --format", "needs a value"),
    ("--format xml trace.bin", "flamegraph (.svg)"),
    ("-o report.doc trace.bin", "extension '.doc'"),
    ("--limit -1 trace.bin", "whole number"),
    ("--per-thread=yes trace.bin", "takes no value"),
    ("--per-thread --format csv trace.bin", "does not apply to the csv format"),
    ("--symbols nowhere trace.bin", "needs a directory"),
])
def test_bad_usage(work, arguments, words):
    done = work.analyze(*arguments.split(), status=2)
    assert words in done.stderr and not done.stdout


@pytest.mark.parametrize("name, extension", FORMATS.items())
def test_the_extension_picks_the_format(work, name, extension):
    assert not work.analyze("trace.bin", "-o", "out" + extension).stdout
    expected = work.analyze(f"--format={name}", "--", "trace.bin").stdout
    assert comparable((work.path / ("out" + extension)).read_text()) == expected


def test_the_format_overrides_the_extension(work):
    work.analyze("--format", "json", "-oout.svg", "trace.bin")
    assert json.loads((work.path / "out.svg").read_text())["version"] == 1


@pytest.mark.parametrize("name", ["trace.bin", "link.json"])
def test_a_trace_is_never_overwritten(work, trace, name):
    before = trace.read_bytes()
    (work.path / "link.json").symlink_to(trace)
    assert "is a trace" in work.analyze("--format=json", trace, "-o", name, status=2).stderr
    assert trace.read_bytes() == before


def test_failure_keeps_the_old_output(work):
    old = work.path / "out.svg"
    old.write_text("old")
    work.analyze("missing.bin", "-o", old, status=1)
    done = subprocess.run([SANITIZED_ANALYZER, "trace.bin", "-o", old], cwd=work.path, text=True,
                          capture_output=True, timeout=TIMEOUT,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert done.returncode == 1 and "File too large" in done.stderr
    assert old.read_text() == "old"
    assert sorted(os.listdir(work.path)) == ["out.svg", "trace.bin"]
    assert "cannot write no/out" in work.analyze("trace.bin", "-o", "no/out", status=1).stderr


def test_replacing_keeps_links_and_modes(work):
    target = work.path / "target"
    target.touch(0o640)
    (work.path / "link.txt").symlink_to(target)
    work.analyze("trace.bin", "-o", "link.txt")
    assert target.read_text().startswith("Command")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_pipe_is_written_not_replaced(work):
    os.mkfifo(work.path / "pipe")
    with open(os.open(work.path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        work.analyze("trace.bin", "-o", "pipe")
        assert pipe.read().startswith("Command")


def test_a_closed_pipe_ends_quietly(work):
    tree_trace(5000).write(work)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SANITIZED_ANALYZER, "--format", "folded", "trace.bin"], cwd=work.path,
                          stdout=writer, stderr=subprocess.PIPE, timeout=TIMEOUT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_warning_is_shown_once_on_a_shared_stream(work):
    compiler_trace(lost_children=1).write(work)
    done = subprocess.run([SANITIZED_ANALYZER, "trace.bin"], cwd=work.path, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT)
    assert done.stdout.count("forked 1 child") == 1
    assert "forked 1 child" in work.analyze("trace.bin", "-o", "out.csv").stderr
