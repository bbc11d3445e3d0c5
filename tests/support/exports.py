"""Profiles for the tests of exports and of the HTML page."""
from support.needs import need_perf_events
from support import TESTS
from support.trace_writer import EMIT, LEX, MAIN, PARSE, Trace, counters

SHAPES = TESTS / "programs/exports/shapes.cc"
MODES = {
    "cycles": {},
    "samples": {"CPROF_TIME": "samples"},
    "none": {"CPROF_TIME": "none"},
    "faults": {"CPROF_TIME": "samples", "CPROF_EVENT": "page-faults"},
}


def record_shapes(work, mode="cycles"):
    if "CPROF_EVENT" in MODES[mode]:
        need_perf_events()
    work.record(work.build(SHAPES, build="gcc -O0"), **MODES[mode])


def line_of(text):
    """The number of the line of shapes.cc that holds `text`."""
    (number,) = [number for number, line in enumerate(SHAPES.read_text().splitlines(), 1)
                 if text in line]
    return number


def write_runs(work, directory, lex_calls, new_function):
    """Five runs in which main calls parse, which calls lex, and one other function."""
    (work.path / directory).mkdir()
    for run in range(5):
        trace = Trace(run=0x100 + run + lex_calls, pid=100 + run)
        thread = trace.thread()
        lex = 10_000 * lex_calls + 100 * run
        main = thread.call(0, MAIN, counters(1, 100_000 + 900 * run, 350_000 + 900 * run + lex))
        parse = thread.call(main, PARSE, counters(2, 200_000, 200_000 + lex))
        thread.call(parse, LEX, counters(lex_calls, lex))
        thread.call(main, new_function, counters(1, 50_000))
        trace.write(work, f"{directory}/{run}.bin")


def write_comparison(work):
    """From old/ to new/, lex is called twice as often, and 0xe takes the place of emit."""
    write_runs(work, "old", 40, EMIT)
    write_runs(work, "new", 80, 0xe)


def formats_of(work, *command):
    """From --help, so that a new format is tested too."""
    table = work.analyze(*command, "--help").stdout.split("\nFormats:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in table.splitlines()]
    assert {"text", "json", "html"} <= set(names)
    return names
