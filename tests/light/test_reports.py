"""Every report of a light profile, comparisons and gates, and the hint that leads to light mode."""
import csv
import json
import re
import shutil

import pytest

from support import PREFIX, TESTS
from support.builds import made_once
from support.browsers import check_page
from support.readers import callgrind_column, pprof, pprof_top, speedscope_rows, svg_frames
from support.trace_writer import LEX, MAIN, Trace, counters
from support.views import rows, view

SOURCE = TESTS / "programs/light/reports.c"
CALLS = {"main": 1, "parse": 200, "emit": 200, "lex": 2200}


def site_of(text):
    return f"reports.c:{SOURCE.read_text().partition(text)[0].count(chr(10)) + 1}"


def record_all(work):
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-g", "-pthread", SOURCE, "-o", "prog")
    work.run(PREFIX / "bin/cprof", "run", "--light", "--", "./prog")
    work.run("./prog", CPROF_OUTPUT="timed.bin")
    for change in ("none", "audit", "flush", "sleep", "threads"):
        work.run("./prog", CPROF_TIME="light", CPROF_OUTPUT=f"{change}.bin", CHANGE=change)


@pytest.fixture
def light(work, tmp_path_factory):
    shutil.copytree(made_once(tmp_path_factory, "light-reports", record_all), work.path,
                    dirs_exist_ok=True)
    return work


def report(work, *options):
    return work.analyze("trace.bin", *options).stdout


def test_the_default_report(light):
    text = report(light, "--limit=0")
    assert "(light mode: sampled)" in text and "[pairs]" not in text
    assert "2,601 to 4 functions, and at least 201 into code without hooks" in text
    assert re.search(r"^Samples +[\d,]+ at .*Hz.*, by (perf events|CPU timers)", text, re.M)
    assert re.search(r" 2,200 .* lex ", text) and re.search(r" >200 +fflush ", text)
    assert "Mean" not in text and "--light" not in text


def test_callers_have_the_calls_of_each_site(light):
    lines = rows(view(light, "callers", "--function=lex"))
    assert any(line.endswith(f"2,000 from parse {site_of('parse calls lex')}") for line in lines)
    assert sum("from" in line for line in lines) == 2
    assert "lower bound" in view(light, "source", "--function=emit")


@pytest.mark.parametrize("name", ["tree", "bottom-up"])
def test_stacks_have_no_counts(light, name):
    text = view(light, name, "--limit=0")
    assert "lex" in text and "Calls" not in text and "[pairs]" not in text
    text = view(light, name, "--limit=0", "--metric=calls")
    assert "counts pairs, not stacks" in text and "2,000" in text


def test_modules_have_the_calls_of_their_functions(light):
    text = view(light, "modules")
    assert re.search(r" 2,601 +4 +prog ", text) and re.search(r" >201 +\d+ +libc", text)


def test_json_and_csv_have_pairs_as_edges(light):
    profile = light.profile()
    assert profile.data["timing"] == "light" and profile.data["rooted_share"] > 0.9
    assert profile.data["library_calls"] == 201 and not profile["fflush"]["counted"]
    assert (profile.edges[None, "main"], profile.edges["parse", "lex"]) == (1, 2000)
    assert "[pairs]" not in json.dumps(profile.data)
    table = list(csv.DictReader(report(light, "--format=csv").splitlines()))
    assert {row["name"]: int(row["calls"]) for row in table} == dict(profile.calls)


def test_pictures_of_time_have_no_counts(light):
    frames = svg_frames(report(light, "--format=flamegraph"))
    titles = ["".join(frame.itertext()) for frame in frames]
    assert any("lex" in title for title in titles)
    assert not any(re.search(r"\d calls?\b|\[pairs", title) for title in titles)
    assert "[pairs]" not in report(light, "--format=folded")
    assert "[pairs];parse;lex 2000\n" in report(light, "--format=folded", "--metric=calls")
    text = report(light, "--format=speedscope")
    lex_ns = light.profile()["lex"]["self_cpu_ns"]
    assert "[pairs]" not in text and speedscope_rows(json.loads(text))["lex"][0] == lex_ns


def test_pprof_has_stacks_for_time_and_pairs_for_calls(light):
    report(light, "-o", "app.pb.gz")
    times = pprof_top(light, "app.pb.gz")
    assert "[pairs]" not in times and times["main"][1] == light.profile()["main"]["total_cpu_ns"]
    calls = pprof_top(light, "app.pb.gz", "-sample_index=calls")
    assert {name: calls[name][0] for name in CALLS} == CALLS
    assert "counts pairs" in pprof(light, "-comments", "app.pb.gz")


@pytest.mark.parametrize("options", [[], ["--hide=parse"]])
def test_callgrind_has_exact_calls(light, options):
    text = report(light, "--format=callgrind", *options)
    (light.path / "app.callgrind").write_text(text)
    lex = re.search(r"fn=(\(\d+\)) lex\n", text)[1]
    counts = re.findall(rf"cfn={re.escape(lex)}.*\ncalls=(\d+)", text)
    assert sorted(map(int, counts)) == [200, 2000] and "[pairs]" not in text
    totals = callgrind_column(light, "app.callgrind", "cpu", "yes")
    assert totals["lex"] == light.profile()["lex"]["total_cpu_ns"]


def test_dot_has_exact_calls(light):
    report(light, "-o", "app.dot")
    picture = light.run("dot", "-Tsvg", "app.dot").stdout
    assert ">2,000 calls<" in picture and "&gt;200 calls" in picture and "pairs" not in picture


def test_top(light):
    text = light.analyze("top", "trace.bin").stdout
    assert "in light mode" in text and "[pairs]" not in text
    assert re.search(r" 2,200 +2,200 +lex ", text)


@pytest.mark.parametrize("scenario, arguments", [
    ("light", ["trace.bin", "--module", "^prog$|^libc"]),  # the kernel's rows would fill the table
    ("lightComparison", ["diff", "none.bin", "audit.bin"])])
def test_the_page(light, scenario, arguments):
    check_page(light, f"page.{scenario}", *arguments)


@pytest.mark.parametrize("options", [
    "--sort=max", "--view=exclude", "--view=tree --sort=calls", "--view=percentiles",
    "--view=replay", "--format=chrome", "--view=locks", "--metric=alloc_bytes"])
def test_what_light_mode_lacks_is_refused(light, options):
    done = light.analyze("trace.bin", *options.split(), status=1)
    assert "light mode" in done.stderr.lower() and not done.stdout


def compare(work, new, *options, status=0):
    return json.loads(work.analyze("diff", "none.bin", f"{new}.bin", "--format=json", *options,
                                   status=status).stdout)


def test_added_calls_are_the_cause(light):
    result = compare(light, "audit", "--fail-if=calls>0", status=3)
    cause, *others = result["functions"]
    assert (cause["name"], cause["calls"]["change"]) == ("audit", 200)
    assert cause["called_from"]["name"] == "emit"
    assert f"reports.c:{cause['called_from']['line']}" == site_of("emit calls audit")
    assert "[pairs]" not in [function["name"] for function in others]
    picture = light.analyze("diff", "none.bin", "audit.bin", "--format=flamegraph").stdout
    assert "calls in the whole program 0 to 200" in picture and "[pairs]" not in picture


def test_equal_calls_pass_a_gate(light):
    result = light.analyze("diff", "none.bin", "none.bin", "--fail-if=calls>0").stdout
    assert "2,601 on both sides" in result


def test_calls_into_a_library_neither_fail_nor_pass_a_gate(light):
    result = compare(light, "flush", "--fail-if=calls>0", "--fail-if=fflush:calls>0",
                     "--fail-if=lex:calls>0", status=1)
    assert [gate["outcome"] for gate in result["gates"]] == ["unjudged", "unjudged", "passed"]
    (fflush,) = [function for function in result["functions"] if function["name"] == "fflush"]
    assert (fflush["calls"]["change"], fflush["calls"]["verdict"]) == (400, "unknown")
    assert result["calls"]["verdict"] == "same"


def test_an_added_sleep_does_not_pass_a_gate(light):
    done = light.analyze("diff", "none.bin", "sleep.bin", "--fail-if=emit:wait>50ms", status=None)
    assert done.returncode in (1, 3) and "'emit:wait>50ms'" in done.stderr


def test_time_that_no_sample_saw_is_explained_and_passes_no_gate(light):
    assert "[unsampled] CPU time that no sample saw" in light.analyze("threads.bin").stdout
    result = compare(light, "threads", "--fail-if=main:self_cpu>6ms", status=1)
    assert "[unsampled]" in result["gates"][0]["message"]


def test_ranks(light):
    for rank, change in enumerate(["none", "audit"]):
        light.run("./prog", CPROF_TIME="light", CPROF_OUTPUT="job.bin",
                  OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE=2, CHANGE=change)
    text = light.analyze(*light.path.glob("job.bin*"), "--view=ranks", "--metric=calls",
                         "--sort=total").stdout
    assert re.search(r"2,200 +2,200 +2,200 .* lex ", text)
    assert re.search(r" 0 +100 +200 +100.0% +1 +audit ", text) and "[pairs]" not in text


def test_calls_that_a_filter_leaves_unknown(light):
    """It is not known how many calls of parse led to lex."""
    profile = light.profile("trace.bin", "--focus=lex")
    assert profile.data["calls_are_lower_bound"] and not profile["parse"]["counted"]
    assert re.search(r" - +parse ", report(light, "--focus=lex"))
    result = compare(light, "none", "--focus=lex", "--fail-if=calls>0", "--fail-if=parse:calls>0",
                     status=1)
    assert [gate["outcome"] for gate in result["gates"]] == ["unjudged"] * 2


def test_light_mode_is_not_compared_with_another(light):
    done = light.analyze("diff", "timed.bin", "none.bin", status=1)
    assert "only none.bin was recorded in light mode" in done.stderr


def write_rough_trace(work, **fields):
    trace = Trace(**fields)
    thread = trace.thread(costs=(10, 10, 5))
    thread.call(thread.call(0, MAIN, counters(1, 900, 4000)), LEX, counters(1000, 3000))
    trace.write(work)


@pytest.mark.parametrize("arguments, typed", [
    ((b"./app",), "./app"), ((b"./app", b"input"), "./app input"),
    ((b"./app", b"a;b"), "./app 'a;b'"), ((b"\x1b[2J",), r"$'\033[2J'")])
def test_a_doubtful_report_gives_the_command(work, arguments, typed):
    write_rough_trace(work, arguments=arguments)
    assert report(work).endswith(f"\n  cprof run --light -- {typed}\n")


@pytest.mark.parametrize("name", ["html", "dot", "flamegraph"])
def test_the_hint_in_a_file_leaves_the_arguments_out(work, name):
    write_rough_trace(work, arguments=(b"./app", b"secret"))
    text = report(work, f"--format={name}")
    assert "cprof run --light -- ./app ARGUMENTS" in text and "secret" not in text


@pytest.mark.parametrize("probes", [1, 2, 8], ids=["timeline", "heap", "locks"])
def test_no_hint_leads_to_a_mode_that_refuses_the_recording(work, probes):
    write_rough_trace(work, probes=probes)
    text = work.analyze("trace.bin", whole=True).stdout
    assert ("--view percentiles" if probes == 1 else "--view exclude") in text
    assert "--light" not in text
