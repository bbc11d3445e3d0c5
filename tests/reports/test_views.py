"""The text views, against traces with chosen figures."""
import os
import re
import shlex
import shutil
import subprocess

import pytest

from support.kitchen import MS, SOURCE, Kitchen
from support import SANITIZED_ANALYZER, TIMEOUT, environment
from support.trace_writer import LEX, MAIN, Trace, compiler_trace, counters
from support.views import rows, view


@pytest.fixture
def kitchen(work):
    kitchen = Kitchen(work)
    kitchen.timed().write(work)
    return kitchen


def test_the_tree(work, kitchen):
    assert view(work, "tree") == """\
  Total       %     Self  Calls  Function   Source
 100 ms  100.0%  10.0 ms      1  main       kitchen.c:29
80.0 ms   80.0%  20.0 ms      2  ├ cook     kitchen.c:21
45.0 ms   45.0%  45.0 ms     10  │ ├ chop   kitchen.c:11
15.0 ms   15.0%  15.0 ms     30  │ └ rinse  kitchen.c:16
10.0 ms   10.0%  10.0 ms      5  └ chop     kitchen.c:11
"""
    assert rows(view(work, "tree", "--metric=calls", "--limit=1", "--per-thread")) == [
        "Total % Calls Function Source",
        "48 100.0% worker (pid 100, tid 100)",
        "48 100.0% 1 main kitchen.c:29",
        "42 87.5% 2 cook kitchen.c:21",
        "30 62.5% 30 rinse kitchen.c:16",
        "",
        "A function straight below another is its only callee shown.",
        "Smaller branches are left out: see --min-share and --limit.",
    ]
    assert rows(view(work, "tree", "--depth=2", "--sort=name"))[2:] == [
        "10.0 ms 10.0% 10.0 ms 5 ├ chop kitchen.c:11",
        "80.0 ms 80.0% 20.0 ms 2 └ cook kitchen.c:21",
        "",
        "Branches end at --depth 2.",
    ]


def test_bottom_up(work, kitchen):
    assert view(work, "bottom-up", "--function=chop") == """\
   Self      %  Calls  Function, then its callers  Source
55.0 ms  55.0%     15  chop                        kitchen.c:11
45.0 ms  45.0%     10  ├ cook                      kitchen.c:21
45.0 ms  45.0%     10  │ main                      kitchen.c:29
10.0 ms  10.0%      5  └ main                      kitchen.c:29

A function straight below another is its only caller shown.
"""


def test_callers_and_callees(work, kitchen):
    assert view(work, "callers", "--function=^c") == """\
  Total      %     Self  Calls      Min     Mean      Max  Function     Source
55.0 ms  55.0%  55.0 ms     15  1.00 ms  3.67 ms  9.00 ms  chop         kitchen.c:11
45.0 ms  45.0%              10  1.00 ms  4.50 ms  9.00 ms   from cook   kitchen.c:23
10.0 ms  10.0%               5  2.00 ms  2.00 ms  2.00 ms   from main   kitchen.c:32

80.0 ms  80.0%  20.0 ms      2  30.0 ms  40.0 ms  50.0 ms  cook         kitchen.c:21
80.0 ms  80.0%               2  30.0 ms  40.0 ms  50.0 ms   from main   kitchen.c:31
45.0 ms  45.0%              10  1.00 ms  4.50 ms  9.00 ms     to chop   kitchen.c:23
15.0 ms  15.0%              30   500 us   500 us   500 us     to rinse  kitchen.c:25
"""


def test_annotated_source(work, kitchen):
    kitchen.sampled().write(work)
    assert view(work, "source", "--function=cook", COLUMNS=300) == f"""\
cook
Self 25.0 ms (25.0%), total 100 ms (100.0%), calls 2

   Self  Inlined  Callees  Calls  Line  Source
                                        {SOURCE}
                                    21  static void cook(void)
                                    22  {{
                  40.0 ms     10    23      chop();       // cook chops
16.0 ms                             24      stir();       // cook stirs
                  30.0 ms           25      rinse();      // cook rinses
9.00 ms                             26      pot = rand(); // in cook
                                    27  }}
                                        ...
         16.0 ms                     8      pot += 2; // in stir
"""
    assert rows(view(work, "lines", "--function=cook"))[1:] == [
        "16.0 ms 16.0% cook kitchen.c:8", "9.00 ms 9.0% cook kitchen.c:26"]


def test_moved_source(work):
    kitchen = Kitchen(work, f"-fdebug-prefix-map={SOURCE.parent}=/gone/src")
    kitchen.timed().write(work)
    (work.path / "new").mkdir()
    moved = shutil.copyfile(SOURCE, work.path / "new/kitchen.c")
    moved.write_text(moved.read_text().replace("    cook(); // main cooks", "\tcook(); \x1b[2J"))
    text = view(work, "source", "--function=main", "--source-map=/gone/s=new")
    assert "80.0 ms 2 31" in rows(text) and "cannot read /gone/src/kitchen.c" in text
    text = view(work, "source", "--function=main", "--source-map=/gone/src/=new")
    assert "80.0 ms      2    31          cook(); \\x1b[2J\n" in text


def test_threads_and_processes(work):
    trace = Trace(last=400 * MS)
    trace.thread(name=b"busy", last=100 * MS, cpu_ns=100 * MS).call(0, MAIN, counters(1, 100 * MS))
    trace.thread(name=b"idle", last=300 * MS, cpu_ns=30 * MS).call(0, LEX, counters(9, 300 * MS))
    trace.write(work)
    assert view(work, "threads") == """\
 Total      %  Calls    Wall      CPU  Waiting  Thread  Pid/tid
300 ms  75.0%      9  300 ms  30.0 ms    90.0%  idle    100/101
100 ms  25.0%      1  100 ms   100 ms     0.0%  busy    100/100
"""
    assert rows(view(work, "threads", "--sort=name", "--limit=1"))[-1] == (
        "1 more thread has 300 ms (75.0%); --limit 0 shows all.")
    assert rows(view(work, "processes"))[1] == (
        "400 ms 100.0% 10 400 ms 130 ms 67.5% 2 ./app input 100")


def test_modules_and_files(work, kitchen):
    kitchen.sampled().write(work)
    assert rows(view(work, "modules", COLUMNS=300))[1:] == [
        f"95.0 ms 95.0% 100 ms 13 5 kitchen {work.path}/", "5.00 ms 5.0% 5.00 ms 0 1 [unknown]"]
    assert rows(view(work, "files", COLUMNS=300))[1:3] == [
        f"90.0 ms 90.0% 100 ms 13 4 kitchen.c {SOURCE.parent}/",
        f"5.00 ms 5.0% 5.00 ms 0 1 [kitchen] {work.path}/"]


@pytest.mark.parametrize("arguments, order", [
    ("--sort=total", "main cook chop rinse"),
    ("--sort=calls", "rinse chop cook main"),
    ("--sort=mean", "main cook chop rinse"),
    ("--sort=name", "chop cook main rinse"),
    ("--metric=calls", "rinse chop cook main"),
])
def test_sorting(work, kitchen, arguments, order):
    listed = rows(view(work, "functions", arguments))[1:]
    assert [row.split()[-2] for row in listed] == order.split()
    table = work.analyze("--format=csv", arguments, "trace.bin").stdout
    assert [row.split('"')[1] for row in table.splitlines()[1:]] == order.split()


@pytest.mark.parametrize("arguments, status, words", [
    ("--view=flat", 2, "one of functions, tree"),
    ("--view=tree --format=json", 2, "does not apply to the json format"),
    ("--view=threads --function=x", 2, "--function does not apply to the threads view"),
    ("--view=tree --sort=max", 2, "--sort max does not apply"),
    ("--view=exclude --hide=main", 2, "takes no filters"),
    ("--min-share=101", 2, "from 0 to 100"),
    ("--source-map=old", 2, "OLD=NEW"),
    ("--view=callers --function=fry", 1, "matches no function"),
    ("--view=lines", 1, "CPROF_TIME=samples"),
])
def test_what_cannot_be_shown(work, arguments, status, words):
    compiler_trace().write(work)
    done = work.analyze(*arguments.split(), "trace.bin", status=status)
    assert words in done.stderr and not done.stdout


def on_terminal(work, *arguments, **settings):
    ours, theirs = os.openpty()
    clean = {name: value for name, value in environment(TERM="xterm").items() if name != "NO_COLOR"}
    subprocess.run([SANITIZED_ANALYZER, *arguments, "trace.bin"], cwd=work.path, stdout=theirs,
                   env=clean | settings, check=True, timeout=TIMEOUT)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_follows_the_terminal(work):
    compiler_trace().write(work)
    coloured = on_terminal(work)
    assert "\x1b[31m450 us\x1b[0m" in coloured
    plain = re.sub(r"\x1b\[\d+m", "", coloured)
    assert on_terminal(work, NO_COLOR="1") == on_terminal(work, TERM="dumb") == plain
    assert on_terminal(work, "--color=never") == plain
    assert "\x1b" not in view(work, "functions")
    assert "\x1b[31m" in view(work, "functions", "--color=always", NO_COLOR=1)


def test_excluding_really_saves_the_calls_promised(work):
    work.run(work.build("analyzer/tiny.cc"))
    text = view(work, "exclude")
    flags = shlex.split(" ".join(re.findall(r"^  (-finstrument.*)", text, re.M)))
    assert "leave out 3 functions, and save 3,000,000 calls" in " ".join(text.split())
    assert re.search(r"! load +tiny.cc", text)
    assert "Box<long>::operator[](int) const" in view(work, "functions", "--full-names", COLUMNS=40)
    work.run(work.build("analyzer/tiny.cc", *flags))
    assert work.profile().calls == {"main": 1, "load_settings": 1, "load": 1_000_000}
