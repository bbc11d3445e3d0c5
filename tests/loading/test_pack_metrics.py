"""A metric is one row of a table: one that only a pack describes reaches every report."""
import gzip
import json

import pytest

from support.pack_writer import encode, small_pack

LATER_PROBE = 1 << 30


def pack_with(work, name, image=7, unit=b"bytes", **values):
    """A pack whose metrics, beside time and calls, are `values`."""
    pack, count = small_pack(), len(values)
    first = len(pack["strings"])
    pack["strings"] += [unit, b"bytes that were sent", *(each.encode() for each in values)]
    pack["processes"] |= {"probes": [LATER_PROBE], "image_id": [image], "run_id": [image]}
    pack["values"] |= values
    metrics = {"name": [first + 2 + index for index in range(count)], "unit": [first] * count,
               "summary": [first + 1] * count, "probe": [LATER_PROBE] * count}
    (work.path / name).write_bytes(encode({"metrics": metrics} | pack))


@pytest.mark.parametrize("name, wanted", [
    ("text", "sent: bytes that were sent"), ("text", "3.00 KiB"), ("csv", ",sent,total_sent,"),
    ("csv", ",1024,4096,"), ("folded", "main;lex 3072"), ("flamegraph", "3.00 KiB (75.0%)"),
    ("callgrind", "event: sent : sent (bytes)"), ("speedscope", '"unit": "bytes"'),
    ("dot", "3.00 KiB"), ("html", '"sent"'), ("pprof", "sent"), ("json", '"total_sent": 4096')])
def test_every_format_shows_it(work, name, wanted):
    pack_with(work, "later.cprof", sent=[1024, 3072])
    done = work.analyze("--format", name, "--metric", "sent", "later.cprof", "-o", "report")
    report = (work.path / "report").read_bytes()
    assert "left out" not in done.stderr
    assert wanted.replace(" ", "").encode() in (
        gzip.decompress(report) if name == "pprof" else report).replace(b" ", b"")


def test_it_is_joined_filtered_and_compared_by_its_name(work):
    pack_with(work, "old.cprof", sent=[1, 2], received=[30, 40])
    pack_with(work, "new.cprof", image=8, received=[300, 400], lost=[0, 9], sent=[10, 20])
    work.analyze("pack", "old.cprof", "new.cprof", "-o", "both.cprof")
    lex = work.profile("both.cprof")["lex"]
    assert (lex["sent"], lex["received"], lex["lost"]) == (22, 440, 9)
    assert work.profile("both.cprof", "--hide", "lex")["main"]["received"] == 770
    change = work.analyze("diff", "old.cprof", "new.cprof", "--metric", "sent", "--format", "json")
    (lex,) = [row for row in json.loads(change.stdout)["functions"] if row["name"] == "lex"]
    assert (lex["self"]["old"], lex["self"]["new"]) == (2, 20)
    assert "no metric 'lost'" in work.analyze("diff", "old.cprof", "new.cprof", "--metric", "lost",
                                              status=1).stderr


@pytest.mark.parametrize("name", ['a"b', "two words", "x" * 25, "Sent"])
def test_a_name_that_is_no_plain_word_is_left_out(work, name):
    pack_with(work, "odd.cprof", **{name: [1, 2]})
    data = work.profile("odd.cprof").data
    assert data["metrics"] == ["time", "calls"] and f"'{name}' in odd.cprof" in data["warnings"][0]


def test_more_metrics_than_a_profile_holds_are_left_out_by_name(work):
    pack_with(work, "a.cprof", **{f"a{number}": [1, 2] for number in range(30)})
    pack_with(work, "b.cprof", image=8, b=[1, 2])
    data = work.profile("a.cprof", "b.cprof").data
    assert data["a0"] == 3 and "a10" not in data and "b" not in data
    assert all(f"The metric '{name}'" in " ".join(data["warnings"]) for name in ("a10", "b"))


def test_one_name_in_two_units_is_neither_added_nor_compared(work):
    pack_with(work, "a.cprof", sent=[1, 2])
    pack_with(work, "b.cprof", image=8, unit=b"nanoseconds", sent=[10, 20])
    data = work.profile("a.cprof", "b.cprof").data
    assert data["sent"] == 3 and "its units differ" in data["warnings"][0]
    assert "a unit of sent" in work.analyze("diff", "a.cprof", "b.cprof", status=1).stderr
