"""What the views say of real watched programs, in the default mode and in light mode."""
import json
import re

import pytest

from support.timelines import cells, rows, view
from watch.corpus import MODES
from watch.views import (CPROF, calls_by, copy_recording, count, nanoseconds, program_of, table_by,
                         words_of)

GREETINGS = [r'"say \"hi\" \\"', r'"\033[2J\a\r\n"', r'"\377\302\233"', '"café"', '"%s%n</script>"',
             '"\u202erlo"', '"?"', '""', "NULL", "0x8 (unreadable)"]


@pytest.fixture(params=MODES)
def mode(request):
    return request.param


@pytest.fixture
def record(tmp_path_factory, work, mode):
    return lambda scene: copy_recording(tmp_path_factory, work, scene, mode)


def values(work, function, *options, **settings):
    return view(work, "values", "--function", f"^{function}$", *options, **settings)


def refusal(work, *arguments):
    done = work.analyze(*arguments, "trace.bin", status=None)
    assert done.returncode in (1, 2) and done.stdout == ""
    return words_of(done.stderr)


def exported(work, name):
    text = work.analyze("--format", "chrome", "--keep-arguments", "trace.bin").stdout
    return [event["args"] for event in json.loads(text)["traceEvents"]
            if event["ph"] == "E" and event["name"] == name]


def causes(work, number):
    """What the call of handle ran, by name, in the order shown."""
    text = view(work, "slowest", "--function", "handle", "--call", number)
    table = text.split(f"\nInside call {number}")[1].split("\n\n")[1]
    column = table.splitlines()[0].index("Function")
    return {row[-1]: row for line, row in zip(table.splitlines()[1:], cells(table))
            if re.match(r"  \w", line[column:])}


def number_of_the_planted_call(text):
    """1, unless a busy machine has held up other calls for longer."""
    splits = re.findall(r"#(\d+): running ([^,]+), blocked ([^,]+),", text)
    return next(number for number, _, blocked in splits if nanoseconds(blocked) > 4e6)


def check_causes(found):
    extras = [nanoseconds(row[0]) for row in found.values()]
    assert extras == sorted(extras, reverse=True)
    assert "rehash_step" in list(found)[:2]


def test_the_slow_request_and_its_cause(work, record, mode):
    record("slow")
    text = view(work, "slowest", "--function", "handle")
    assert "Watched   20,000 calls of handle, each timed." in text
    number = re.search(r"\(id=12345\) = 4\n +from main\n +#(\d+)", text)[1]
    ahead = re.findall(r"preempted (.*)", text.split("(id=12345)")[0])
    assert len(ahead) == int(number) - 1 and "0 ns" not in ahead
    found = causes(work, number)
    check_causes(found)
    assert "handle(id=12345)" in view(work, "replay", "--function", "handle", "--call", number)
    if mode == "default":
        assert "30,000" in found["rehash_step"] and nanoseconds(found["flush_log"][1]) > 4e6


def test_the_slow_request_on_a_plain_timeline(tmp_path_factory, work):
    work.run(CPROF, "run", "--timeline", program_of(tmp_path_factory, "slow_request.c"))
    text = view(work, "slowest", "--function", "handle")
    found = causes(work, number_of_the_planted_call(text))
    check_causes(found)
    assert "30,000" in found["rehash_step"] and "flush_log" in found and "id=" not in text
    assert "no function was watched" in refusal(work, "--view", "values")


@pytest.mark.parametrize("scene, copies", [("values", 1), ("family", 4)])
def test_calls_by_value_and_the_argument_that_explains(work, record, scene, copies):
    record(scene)
    text = values(work, "serve")
    assert f"serve: {copies},000 calls" in text and ">" not in text
    assert "The argument verb best explains the time" in words_of(text)
    assert re.findall(r"\nBy (\w+)", text)[::3] == ["verb", "result"]
    totals = []
    for parameter, expected in [("verb", {"GET": 600, "PUT": 300, "SCAN": 100}),
                                ("shard", dict.fromkeys("0123", 250)),
                                ("user", {'"alice-secret"': 480, '"bob-secret"': 520}),
                                ("result", {"0": 700, "-1": 300})]:
        table = table_by(text, parameter)
        assert {value: count(row["Calls"]) / copies for value, row in table.items()} == expected
        totals.append(sum(nanoseconds(row["Total"]) for row in table.values()))
    assert max(totals) < 1.011 * min(totals)  # each figure has three digits
    scan = table_by(text, "verb")["SCAN"]
    median, p99, longest = (nanoseconds(scan[column]) for column in ("Median", "p99", "Max"))
    assert 1.8e6 < median <= p99 <= longest


def test_one_process_of_several(work, record):
    record("family")
    for process in work.profile().data["processes"]:
        text = values(work, "serve", "--process", process["pid"])
        assert "serve: 2,000 calls" in text and calls_by(text, "verb")["SCAN"] == "200"


def test_no_argument_is_blamed_without_cause(work, record):
    record("values")
    assert "No argument explains the time;" in words_of(values(work, "aimless"))
    text = values(work, "greet")
    assert "too few calls share a known value of text to tell" in words_of(text)
    assert "which explains" not in text


@pytest.mark.parametrize("parameter, read, numbers", [
    ("offset", int, range(-2000, 2000)),
    ("mask", int, [2**64 - 1 - (call << 52) for call in range(4000)]),
    ("ratio", float, [0 if call % 10 == 0 else (call - 2000) / 8 for call in range(4000)
                      if call % 10 or call % 40 == 30])], ids=["signed", "unsigned", "double"])
def test_ranges_hold_exactly_their_numbers(work, record, parameter, read, numbers):
    record("values")
    shown = calls_by(values(work, "measure"), parameter)
    if parameter == "ratio":
        assert [shown.pop(value) for value in ("nan", "inf", "-inf")] == ["100"] * 3
    spans = [[read(end) for end in value.split(" (")[0].split(" to ")] for value in shown]
    assert [span[0] for span in spans] == sorted(span[0] for span in spans) and len(spans) >= 6
    assert sum(map(count, shown.values())) == len(numbers)
    alone = {span[0] for span, value in zip(spans, shown) if " " not in value}
    for span, (value, calls) in zip(spans, shown.items()):
        assert span[0] in numbers and span[-1] in numbers
        within = [number for number in numbers if span[0] <= number <= span[-1]]
        least = sum(number not in alone for number in within) if "(" in value else len(within)
        assert (0 if ">" in calls else least) <= count(calls) <= len(within), value


def test_only_a_value_that_came_late_is_a_lower_bound(work, record):
    record("values")
    text = values(work, "fetch", "--limit", "0")
    shown = calls_by(text, "key")
    assert shown['"early"'] == "3,000" and shown['"key1"'] == "1"
    assert shown['"late"'].startswith(">") and 500 < count(shown['"late"']) <= 1000
    assert sum(map(count, shown.values())) == 7000 and "> before a count" in text


def test_limit_and_hide(work, record):
    record("values")
    assert calls_by(values(work, "serve", "--limit", "1"), "verb") == {
        "SCAN": "100", "(other values)": "900"}
    plain = values(work, "serve").split("\nserve: ")[1]
    for options in ["--hide", "main"], ["--inlines"]:
        assert values(work, "serve", *options).split("\nserve: ")[1] == plain
    assert set(re.findall(r"\n(\w+): ", view(work, "values", "--hide", "^serve$"))) == {
        "aimless", "measure", "greet", "fetch"}


@pytest.mark.parametrize("option", ["--focus serve", "--ignore fetch", "--thread prog"])
def test_sums_are_not_parted(work, record, mode, option):
    record("values")
    name = option.split()[0]
    assert f"so {name} does not apply" in refusal(work, "--view", "values", *option.split())
    if mode == "light":
        assert f"so {name} does not apply" in refusal(work, "--view", "slowest", *option.split())
    else:  # the timeline has every call
        table = rows(view(work, "percentiles", "--function", "^serve$", *option.split()))
        assert [row[0] for row in table] == ["1,000"]


def test_snapshots(work, record):
    record("edges")
    assert calls_by(values(work, "refuse", "--to", "warm"), "number") == dict.fromkeys("0123", "1")
    for name in "values", "slowest", "percentiles":
        assert "--from does not apply" in refusal(work, "--view", name, "--from", "warm")


@pytest.mark.parametrize("width", [40, 60])
def test_narrow_terminals(work, record, width):
    record("values")
    for text in values(work, "measure", COLUMNS=width), view(work, "slowest", COLUMNS=width):
        assert max(map(len, text.split("\n\n", 1)[1].splitlines())) <= width
    assert calls_by(values(work, "serve", COLUMNS=width), "verb")["SCAN"] == "100"


def test_hostile_strings_stay_text(work, record):
    record("values")
    assert [(call["arguments"]["text"], call["result"]) for call in exported(work, "greet")] == [
        (text, text) for text in GREETINGS]
    visible = [text.replace("\u202e", r"\u202e") for text in GREETINGS]
    assert calls_by(values(work, "greet"), "text") == dict.fromkeys(visible, "1")
    for name in "slowest", "replay":
        text = view(work, name, "--function", "greet")
        assert all(f"(text={each}) = {each}\n" in text or f"(text={each}) {{" in text
                   for each in visible)
        assert text.replace("\n", "").isprintable()


def test_each_argument_has_a_name_of_its_own(work, record):
    record("edges")
    assert exported(work, "namesakes")[0]["arguments"] == {"arg2": "1", "arg#2": "2", "arg3": "3"}


def test_calls_that_do_not_return(work, record):
    record("edges")
    assert calls_by(values(work, "refuse"), "result") == {"?": "3", "0": "1", "2": "1", "4": "1"}
    assert [call.get("result") for call in exported(work, "refuse")] == list("0?2?4?")
    assert "It has no arguments." in values(work, "bare")
    text = words_of(values(work, "finish"))
    assert "None has ended" in text and "no arguments" not in text
    text = words_of(values(work, "stop"))
    assert "stop: 2 calls" in text and "The values are those of 1 of these calls." in text
    assert re.search(r"finish \(still open\) .*\n +\(status=0\)\n",
                     view(work, "slowest", "--function", "finish"))


@pytest.mark.parametrize("pattern, expected", [
    (" handle , look_up ,", "Watched 40,000 calls of 2 functions"),
    ("HANDLE", "--watch 'HANDLE' matched no function.")])
def test_patterns_are_read_as_those_of_other_settings(tmp_path_factory, work, mode, pattern,
                                                      expected):
    work.run(CPROF, "run", *MODES[mode], "--watch", pattern,
             program_of(tmp_path_factory, "slow_request.c"))
    assert expected in words_of(view(work, "values"))


def test_calls_are_timed_where_values_cannot_be_had(tmp_path_factory, work):
    program = program_of(tmp_path_factory, "slow_request.c")
    work.run("strip", "--strip-debug", program, "-o", "bare")
    for command, settings, note in [
            ([program], {"CPROF_WATCH": "handle"}, "They need cprof run --watch"),
            ([CPROF, "run", "--watch", "handle", "./bare"], {}, "functions with -g")]:
        work.run(*command, **settings)
        for name in "values", "slowest":
            text = words_of(view(work, name, "--function", "handle"))
            assert "20,000 calls of handle" in text and note in text
            assert "id=" not in text and "no arguments" not in text


def test_a_call_that_the_timeline_left_out(tmp_path_factory, work):
    work.run(CPROF, "run", "--watch", "handle", "--timeline-depth", "1",
             program_of(tmp_path_factory, "slow_request.c"))
    assert "(id=12345) = 4" in view(work, "slowest", "--function", "handle")
    assert "Record without --timeline-depth" in refusal(
        work, "--view", "replay", "--function", "handle", "--call", "1")
