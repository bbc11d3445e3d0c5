"""Which command the report ends with, and that a shell reads it as it was meant."""
import os

import pytest

from support.next_command import next_command, paste
from support.trace_writer import (EXITED, LEX, MAIN, MS, NAMED, PARSE, REGION, SAMPLES, TELLS_CPU,
                                  Trace, compiler_trace, counters, named, open_call)
from support.views import rows
from support import PREFIX

HOSTILE = [b"two words", b"it's", b"", b"$(false)`false`*!", b"\x1b[2J'\\", b"\xff",
           "é\u202e".encode(), b"line\nbreak", b"=ls", b"~"]


def next_of(work, *arguments):
    return next_command(work.analyze(*arguments, whole=True).stdout)


def write_doubtful_trace(work, doubtful_ns=3000, **fields):
    trace = Trace(**fields)
    thread = trace.thread(costs=(10, 10, 5), last=11 * MS + doubtful_ns)
    main = thread.call(0, MAIN, counters(1, 10 * MS))
    thread.call(main, LEX, counters(doubtful_ns // 3, doubtful_ns))
    trace.write(work)


def test_a_little_doubt_does_not_ask_for_another_run(work):
    write_doubtful_trace(work)
    assert "~" in work.analyze("trace.bin").stdout
    assert next_of(work, "trace.bin") == f"cprof report --view callers --function '{named(MAIN)}'"


def test_the_program_gets_the_arguments_that_it_had(work):
    write_doubtful_trace(work, 10 * MS, arguments=(b"./my app", *HOSTILE))
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "run.cprof")
    command = next_of(work, "trace.bin")
    assert command == next_of(work, "run.cprof") and command.isprintable()
    words = paste(work, command.replace("cprof run --light --", r"printf '%s\0'"))
    assert os.fsencode(words).split(b"\0")[:-1] == [b"./my app", *HOSTILE]


@pytest.mark.parametrize("fields, name", [({"arguments": (b"./app", b"x" * 300)}, "trace.bin"),
                                          ({"rank": 0}, "trace.bin"), ({}, "run.cprof")],
                         ids=["long", "rank", "left out"])
def test_a_command_that_is_not_known_whole_is_not_given(work, fields, name):
    write_doubtful_trace(work, 10 * MS, **fields)
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    report = work.analyze(name, whole=True).stdout
    assert next_command(report).startswith("cprof report --view exclude")
    assert "cprof run --light)" in report and paste(work, next_command(report))


@pytest.mark.parametrize("name", [name for name in HOSTILE if name] + [b"--help", b"a<b>(" * 20])
def test_any_name_finds_its_function(work, name):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 100 * MS))
    thread.call(main, trace.given_name(REGION, name), counters(777, 900 * MS), flags=NAMED)
    trace.write(work)
    command = next_of(work, "trace.bin")
    assert command.isprintable() and " 777 " in paste(work, command).split("\n\n", 1)[1]


def test_the_top_function_of_the_programs_own_has_its_source(work):
    (work.path / "spin.c").write_text("""static volatile int sink;
void spin(void) { for (int i = 0; i < 9000000; i++) sink++; }
int main(void) { spin(); }
""")
    work.run(work.build(work.path / "spin.c"))
    assert next_of(work, "trace.bin") == "cprof report --view source --function spin"
    assert "sink++" in paste(work, next_of(work, "trace.bin"))
    assert next_of(work, "trace.bin", "--function=main").endswith(" main")


def test_a_librarys_cost_leads_to_the_line_that_causes_it(work):
    (work.path / "scan.c").write_text("""#include <string.h>
static char text[1 << 20], *volatile found;
__attribute__((noinline)) void scan(int byte) { found = memchr(text, byte, sizeof text); }
int main(void) { for (int i = 0; i < 20000; i++) scan(1 + i % 9); }
""")
    work.run(PREFIX / "bin/cprof-cc", "-O2", "scan.c")
    work.run(PREFIX / "bin/cprof", "run", "--light", "./a.out")
    assert next_of(work) == "cprof report --view source --function scan"


def test_waiting_leads_to_its_metric_and_then_to_its_function(work):
    trace = Trace(probes=TELLS_CPU)
    thread = trace.thread(cpu_ns=3 * MS)
    thread.wait(thread.call(thread.call(0, MAIN, counters(1, 2 * MS)), PARSE,
                            counters(1, 901 * MS)), 900 * MS)
    trace.write(work)
    assert next_of(work, "trace.bin") == "cprof report --metric wait"
    assert next_command(paste(work, "cprof report --metric wait")) == (
        f"cprof report --view callers --function '{named(PARSE)}' --metric wait")


def test_a_metric_with_nothing_in_it_leads_to_calls(work):
    trace = Trace(timing=SAMPLES)
    trace.thread().call(0, MAIN, open_call(0))
    trace.write(work)
    assert next_of(work, "--metric=time", "trace.bin") == "cprof report --metric calls"


@pytest.mark.parametrize("name, words", [("trace.bin", ""), ("./trace.bin", ""),
                                         ("a b.bin", " 'a b.bin'"), ("-a.bin", " -- -a.bin")])
def test_the_trace_is_named_unless_it_is_the_usual_one(work, name, words):
    compiler_trace().write(work, name)
    command = next_of(work, "--", name)
    assert command.endswith(f"'{named(LEX)}'{words}") and paste(work, command)


def test_a_pattern_stands_for_traces_only_if_it_gives_no_others(work):
    names = [f"run.{number}.bin" for number in (1, 2, 11, 4)]
    for run, name in enumerate(names, 1):
        compiler_trace(run=run).write(work, name)
    assert next_of(work, *names).endswith("' run.*.bin")
    assert next_of(work, *names[:3]).endswith("' run.1.bin run.2.bin run.11.bin")


def test_filters_and_symbols_are_kept(work):
    compiler_trace().write(work)
    (work.path / "old build").mkdir()
    command = next_of(work, "--process=app", "--focus", "0xb$", "--min-share=0.7%", "--limit=3",
                      "--symbols=old build", "--source-map=/a=/b", "trace.bin")
    assert command.endswith("' --process app --focus '0xb$' --min-share 0.7 --symbols 'old build' "
                            "--source-map /a=/b")
    assert "Filters --process app --focus 0xb$ --min-share 0.7" in rows(paste(work, command))


def test_a_pipe_must_be_filled_again(work):
    compiler_trace().write(work)
    report = paste(work, "cprof report - <trace.bin")
    assert "(pipe the trace in again):" in report and next_command(report).endswith(" -")


def test_the_view_of_processes_leads_to_the_largest(work):
    compiler_trace().write(work)
    child = compiler_trace(pid=200, flags=EXITED)
    child.threads[0].call(0, PARSE, counters(1, MS))
    child.write(work, child.member_name())
    command = next_of(work, "--view=processes", "--process=app", "trace.bin")
    assert command == "cprof report --process 200"
    assert "Threads 1 in 1 process" in rows(paste(work, command))
