"""The default report fits a screen, and ends with a command that works, in every mode."""
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from support import ANALYZER, PREFIX, environment
from support.builds import made_once
from support.needs import need, need_perf_events
from support.next_command import next_command, paste
from support.trace_writer import FIRST, MAIN, MS, TELLS_CPU, Trace, counters, tree_trace

ANY = "cprof "
# How each is recorded, and what its next command starts with.
MODES = {
    "default": ("./prog", ANY),
    "processes": ("./prog 5", ANY),
    "samples": ("CPROF_TIME=samples ./prog", "cprof report --view "),
    "none": ("CPROF_TIME=none ./prog", "cprof report --view callers --function "),
    "throttled": ("CPROF_THROTTLE=1 ./prog", ANY),
    "light": ("cprof run --light -- ./prog", "cprof report "),
    "no hooks": ("cprof run -- ./plain", "cprof report "),
    "script": ("cprof run -- sh -c './plain 0; ./plain 00; ./plain 000'",
               "cprof report --view processes"),
    "attach": ("sh -c 'while :; do ./plain; done' & cprof attach $! --duration 500ms; kill $!",
               "cprof report "),
    "event": ("cprof run --event page-faults,context-switches -- ./prog", "cprof report --view "),
    "heap": ("cprof run --heap -- ./prog", "cprof report --metric lost_bytes"),
    "heap without hooks": ("cprof run --heap -- ./plain", "cprof report --metric lost_bytes"),
    "locks": ("cprof run --locks -- ./prog", "cprof report --view locks"),
    "heap and locks": ("cprof run --heap --locks -- ./prog", "cprof report --metric lost_bytes"),
    "timeline": ("cprof run --timeline -- ./prog", "cprof report --view percentiles"),
    "watch": ("cprof run --watch handle -- ./prog",
              "cprof report --view slowest --function handle"),
    "light watch": ("cprof run --light --watch handle -- ./prog",
                    "cprof report --view slowest --function handle"),
    "coverage": ("./covered", "cprof report --view uncalled"),
    "ranks": ("mpirun --allow-run-as-root --oversubscribe -n 3 ./prog",
              "cprof report --view ranks trace.*.bin"),
}
ON_PATH = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}"}


def build_crowd(work):
    for output, flags in ("prog", []), ("covered", ["--coverage-lines"]):
        work.build("analyzer/crowd.cc", *flags, build=f"{PREFIX}/bin/cprof-c++ -O2 -std=c++17",
                   output=output, hooks=(), link=())
    work.build("analyzer/crowd.cc", "-std=c++17", output="plain", hooks=(), link=())


def on_screen(work, *arguments, **settings):
    return work.analyze(*arguments, whole=True, **{"LINES": ""} | settings).stdout


def function_rows(report):
    return len(re.findall(r"^ *[~>]?\d.*%  ", report.split("\n\n")[1], re.M))


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_fits_and_leads_on(work, tmp_path_factory, mode):
    recording, expected = MODES[mode]
    need_perf_events()
    need(*["mpirun"] * (mode == "ranks"))
    for program in made_once(tmp_path_factory, "crowd", build_crowd).iterdir():
        (work.path / program.name).symlink_to(program)
    work.run("bash", "-c", recording, **ON_PATH)
    traces = sorted(path.name for path in work.path.glob("trace*.bin"))

    report = on_screen(work, *traces)
    assert len(report.splitlines()) <= 40 and function_rows(report) >= 8, report
    assert max(map(len, report.splitlines()[:-1])) <= 120
    assert re.search(r"\d more functions have", report)
    assert next_command(report).startswith(expected)

    if mode == "heap":
        holders = next_command(paste(work, next_command(report)))
        assert holders == "cprof report --view holders" and paste(work, holders)
    if mode == "locks":
        assert next_command(on_screen(work, "--metric=lock_wait_ns", *traces)) == expected

    # Whatever the options, the next command is one that cprof accepts.
    work.analyze("pack", *traces, "-o", "run.cprof")
    for arguments in (["run.cprof"], ["--focus=handle", "run.cprof"], ["--focus=handle", *traces],
                      ["--min-share=1", *traces], ["--inlines", "--hide=std::", *traces], traces):
        command = next_command(on_screen(work, *arguments))
        if command.startswith("cprof report"):
            assert paste(work, command).startswith("Command   ")
        else:
            work.run("bash", "-c", command, **ON_PATH)
            assert work.profile().data["timing"] == "light"


def write_waits(work, **fields):
    """Fifty functions, which each wait as long as they run."""
    trace = Trace(probes=TELLS_CPU, **fields)
    thread = trace.thread(cpu_ns=500 * MS)
    main = thread.call(0, MAIN, counters(1, 0, 1000 * MS))
    for function in range(49):
        thread.wait(thread.call(main, 0x100 + function, counters(1, 20 * MS)), 10 * MS)
    trace.write(work)


@pytest.mark.parametrize("lines", [22, 24, 30, 36, 41])
def test_the_screen_is_filled_and_the_rest_is_counted(work, lines):
    write_waits(work)
    report = on_screen(work, "trace.bin", LINES=lines, COLUMNS=80)
    text, shown = " ".join(report.split()), function_rows(report)
    assert len(report.splitlines()) == lines - 1
    assert f"{50 - shown} more functions have" in text
    waits = report.count(" < ")
    assert f"Not listed: {49 - waits} waits." in text


def test_a_report_that_fits_is_as_the_view_of_functions(work):
    write_waits(work)
    report = work.analyze("trace.bin", LINES=60).stdout
    assert report == work.analyze("--view=functions", "trace.bin", LINES=10).stdout
    assert function_rows(report) == 20


def test_a_limit_is_kept_on_any_screen(work):
    write_waits(work)
    assert function_rows(on_screen(work, "--limit=30", "trace.bin", LINES=24)) == 30


def test_no_screen_is_too_small_for_a_warning_or_five_functions(work):
    write_waits(work, flags=FIRST, dropped_calls=7, lost_children=2)
    report = on_screen(work, "trace.bin", LINES=1)
    assert function_rows(report) == 5 and next_command(report)
    warnings = work.profile().data["warnings"]
    assert len(warnings) == 3 and all(each in " ".join(report.split()) for each in warnings)


def test_a_terminal_gives_its_own_size(work):
    tree_trace(100).write(work)
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 25, 90, 0, 0))
    subprocess.run([ANALYZER, "trace.bin"], cwd=work.path, stdout=terminal, check=True,
                   env=environment(LINES="", COLUMNS="", TERM="xterm"))
    os.close(terminal)
    with open(reader, "rb", buffering=0) as screen:
        text = b""
        while not re.search(rb"  cprof r.*\n", text):
            text += screen.read(4096)
    assert text.count(b"\n") == 24
