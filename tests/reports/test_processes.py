"""The processes of one program can be told apart."""
import re

import pytest

from support.trace_writer import (EMIT, EXITED, FIRST, LEX, MAIN, MS, START_UNIX_NS, Trace,
                                  counters, named)
from support.views import rows, view

FLAGS = (b"-quiet", b"-I", b"/home/someone/project/include", b"-O2")


def write_build(work, *files, name=b"cc1"):
    """Each process takes longer than the one before, and they take turns in two functions."""
    for index, file in enumerate(files):
        trace = Trace(pid=100 + index, flags=EXITED | FIRST * (index == 0),
                      start_unix_ns=START_UNIX_NS + index * 20 * MS,
                      arguments=(b"/usr/lib/gcc/x86_64-linux-gnu/12/cc1", *FLAGS, file, b"-g"))
        thread = trace.thread(name=name)
        main = thread.call(0, MAIN, counters(1, (index + 1) * MS))
        thread.call(main, (LEX, EMIT)[index % 2], counters(1, (index + 1) * 3 * MS))
        trace.write(work, trace.member_name() if index else "trace.bin")


def test_a_row_has_what_differs(work):
    write_build(work, b"/home/someone/project/src/lex.c", b"/home/someone/project/src/parse.c")
    _, first, first_remark, second, second_remark = rows(view(work, "processes"))[:5]
    assert first.endswith(" cc1 .. ../parse.c .. 101") and second.endswith(" ../lex.c .. 100")
    assert first_remark == f"parent 1, started at +20.0 ms; 75.0% in {named(EMIT)}"
    assert second_remark == f"parent 1, started first; 75.0% in {named(LEX)}"
    assert "/12/cc1 -quiet -I /home/someone/project/include -O2 " in view(work, "processes",
                                                                          "--full-names")


def test_a_limit_counts_processes(work):
    write_build(work, b"a.c", b"b.c", b"c.c")
    text = view(work, "processes", "--limit=2")
    assert re.findall(r"\w\.c", text) == ["c.c", "b.c"] and "1 more process has" in text


@pytest.mark.parametrize("name, title", [(b"cc1", "cc1 .. b.c .."),
                                         (b"worker", "worker in cc1 .. b.c ..")])
def test_a_thread_has_its_process(work, name, title):
    write_build(work, b"a.c", b"b.c", name=name)
    assert rows(view(work, "threads"))[1].endswith(f" {title} 101/101")
    assert f" {title} (pid 101, tid 101)" in view(work, "tree", "--per-thread")


@pytest.mark.parametrize("name", ["folded", "flamegraph", "speedscope", "html"])
def test_an_export_has_the_arguments_only_if_asked(work, name):
    write_build(work, b"secret.c", b"other.c")
    command = ["trace.bin", f"--format={name}", *["--per-thread"] * (name != "html")]
    assert "secret" not in work.analyze(*command).stdout
    assert "cc1 .. secret.c .. (pid 100" in work.analyze(*command, "--keep-arguments").stdout


def test_arguments_stay_text(work):
    write_build(work, b"\x1b[2J\xff", b"\xe2\x80\xae")
    for text in view(work, "processes"), view(work, "threads"), view(work, "tree", "--per-thread"):
        assert r"\x1b[2J\xff" in text and r"\u202e" in text and text.isascii()
        assert "\x1b" not in text
