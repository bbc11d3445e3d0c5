"""Watched calls in packs and exports, in the pinned files, and in damaged traces."""
import base64
import gzip
import random
import re
import struct
from collections import Counter

import pytest

from support import ANALYZER, TESTS
from support.pack_writer import decode
from support.timelines import rows
from support.watched_traces import (CALL_SAMPLES, PINNED, TALLY, TIMELINE, VALUE_ROW, WATCH,
                                    WATCH_LIST, put_together, small_watched_trace, take_apart)
from watch.corpus import MODES
from watch.views import calls_by, copy_recording, table_by, words_of

PACK = TESTS / "packs/version-1-watched.cprof"
VIEWS = ["--view values --function . --limit 0", "--view percentiles", "--view slowest",
         "--view slowest --function ^serve$"]
# Strings, an enumerator and a number, all of them values of values.c.
SECRETS = [b"alice-secret", b"SCAN", b"key1", b"18446744073709551615"]


@pytest.fixture(params=MODES)
def record(request, tmp_path_factory, work):
    return lambda scene: copy_recording(tmp_path_factory, work, scene, request.param)


def reports(work, *inputs):
    """Less the advice to replay a call, which a pack cannot."""
    return [re.sub(r"\nNext: .*", "", work.analyze(*command.split(), *inputs).stdout)
            for command in VIEWS]


def unwrapped(data):
    if data.startswith(b"\x89cpack"):
        return b"\0".join(decode(data)["strings"])
    if data.lower().startswith(b"<!doctype html"):
        parts = re.findall(rb'"(H4sI[^"]+)"', data)  # gzip's start, in base64
        return b"\0".join([data, *(gzip.decompress(base64.b64decode(part)) for part in parts)])
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def secrets_in(data):
    data = unwrapped(data)
    assert b"aimless" in data  # a function's name, so the bytes are readable
    return [secret for secret in SECRETS if secret in data]


def written(work, *arguments):
    work.analyze(*arguments, "-o", "output")
    data = (work.path / "output").read_bytes()
    (work.path / "output").unlink()
    return data


@pytest.mark.parametrize("scene", ["values", "family"])
def test_a_pack_gives_what_its_traces_gave(work, record, scene):
    record(scene)
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "once.cprof")
    work.analyze("pack", "--keep-arguments", "once.cprof", "trace.bin", "-o", "twice.cprof")
    expected = reports(work, "trace.bin")
    assert "\nInside call 1" in expected[-1] or "No sample fell in call 1" in expected[-1]
    expected[-1] = expected[-1].replace("--limit shows more", "a pack keeps no more")
    for name in "once.cprof", "twice.cprof":
        found = reports(work, name)
        if scene == "family":  # a pack knows each process's slowest, and counts none as typical
            found[-1], expected[-1] = (text.split("\nInside call")[0]
                                       for text in (found[-1], expected[-1]))
        assert found == expected


def test_each_parameters_rows_add_up_to_the_functions(work, record):
    record("values")
    pack = decode(written(work, "pack", "--keep-arguments", "trace.bin"))

    def sums(table, column, *keys):
        found = Counter()
        for amount, *key in zip(pack[table][column], *(pack[table][key] for key in keys)):
            found[tuple(key)] += amount
        return found

    calls = sums("duration_bins", "count", "function")
    times = sums("durations", "sum_ns", "function")
    by_rows = sums("value_rows", "calls", "function", "position")
    assert len(by_rows) == 12 and by_rows == sums("value_bins", "count", "function", "position")
    for (function, position), ns in sums("value_rows", "sum_ns", "function", "position").items():
        assert by_rows[function, position] == calls[function,]
        # Each row is rounded to a nanosecond.
        assert abs(ns - times[function,]) <= pack["value_rows"]["function"].count(function)


def test_values_reach_a_pack_only_with_consent(work, record):
    record("values")
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "kept.cprof")
    assert secrets_in((work.path / "kept.cprof").read_bytes()) == SECRETS
    assert (work.path / "kept.cprof").stat().st_mode & 0o077 == 0
    for inputs in ["trace.bin"], ["kept.cprof"], ["kept.cprof", PACK, "trace.bin"]:
        data = written(work, "pack", *inputs)
        pack = decode(data)
        assert secrets_in(data) == [] and not pack.get("value_rows", {}).get("calls")
        assert set(pack["slow_calls"].get("arguments", [-1])) == {-1}
        assert set(pack["slow_calls"].get("result", [-1])) == {-1}


def test_values_reach_an_export_only_with_consent(work, record):
    record("values")
    work.analyze("pack", "--keep-arguments", "trace.bin", "-o", "kept.cprof")
    kept = written(work, "--format", "chrome", "--keep-arguments", "trace.bin")
    assert secrets_in(kept) == SECRETS
    assert secrets_in(written(work, "--format", "chrome", "trace.bin")) == []
    for name in "json", "flamegraph", "pprof", "callgrind", "speedscope", "folded", "dot":
        assert secrets_in(written(work, "--format", name, "kept.cprof")) == [], name
    for source in "trace.bin", "kept.cprof":
        assert secrets_in(written(work, "--format", "html", "--no-source", source)) == []


def test_inputs_with_and_without_values(work):
    work.analyze("pack", PINNED["default"], "-o", "bare.cprof")
    work.analyze("pack", "--keep-arguments", "bare.cprof", "-o", "still-bare.cprof")
    text = words_of(work.analyze("--view", "values", "still-bare.cprof").stdout)
    assert "100 calls" in text and "only if it was made with --keep-arguments" in text
    text = work.analyze("--view", "values", "bare.cprof", PINNED["light"]).stdout
    assert "200 calls" in text and "The values are those of 100 of these calls." in words_of(text)
    assert calls_by(text, "verb") == {"PUT": "4", "GET": "96"}


@pytest.mark.parametrize("mode, longest, load", [
    ("default", "12.1 ms", '1016, verb=PUT, key="tea"'),
    ("light", "14.5 ms", r'1041, verb=PUT, key="a \"b\""')], ids=["default", "light"])
def test_a_pinned_trace_is_read_without_its_binary(work, mode, longest, load):
    """Never replace one."""
    text = work.analyze("--view", "values", PINNED[mode]).stdout
    assert calls_by(text, "verb") == {"PUT": "4", "GET": "96"}
    assert calls_by(text, "key") == {'"tea"': "40", r'"a \"b\""': "60"}
    assert table_by(text, "verb")["PUT"]["Max"] == longest
    # Only the default mode removes an overhead, whose doubt covers so short a call.
    assert table_by(text, "verb")["GET"]["Median"].startswith("~") == (mode == "default")
    text = work.analyze("--view", "slowest", "--limit", "0", PINNED[mode]).stdout
    assert re.search(rf"\n *{longest} .*\n +\(load={re.escape(load)}\) = 1\n", text)
    text = work.analyze("--view", "replay", "--limit", "0", PINNED[mode]).stdout
    assert re.findall(r"load=([\d.]+)", text) == [f"{1000 + call / 2:g}" for call in range(100)]


def test_samples_without_a_binary_make_no_typical_call(work):
    text = work.analyze("--view", "slowest", "--function", ".", PINNED["light"]).stdout
    assert "Inside call 1 (4 samples), with no typical call" in text


def test_the_pinned_pack(work):
    text = work.analyze("--view", "values", PACK).stdout
    assert "verb best explains the time: 97% of its spread" in words_of(text)
    assert list(table_by(text, "verb")["PUT"].values()) == [
        "8", "80.9 ms", "100.0%", "9.96 ms", "14.5 ms", "14.5 ms", "PUT"]
    assert calls_by(text, "load") == {"1000 to 1023.5 (the others)": "92", "1003.5": "2",
                                      "1016": "2", "1028.5": "2",
                                      "1024 to 1049.5 (the others)": "102"}
    text = work.analyze("--view", "slowest", "--function", "serve", PACK).stdout
    assert rows(text)[1:3] == [[r'(load=1041, verb=PUT, key="a \"b\"") = 1'], ["from main"]]
    assert "#1: running 1.97 ms, blocked 12.5 ms, preempted 0 ns" in text
    assert re.search(r"Inside call 1 \(4 samples\).*?\+1.97 ms +1.97 ms [^\n]* store\n", text, re.S)


@pytest.mark.parametrize("mode", PINNED)
def test_the_fuzzers_seed_is_whole(work, mode):
    (work.path / "seed").write_bytes(small_watched_trace(mode))
    text = work.run(ANALYZER, "--view", "slowest", "seed").stdout
    assert "damaged" not in text and "verb=PUT" in text


def damage(chooser, segments):
    """Mostly where the bytes are not zero, which is a small part of a segment."""
    kind = chooser.choice(sorted({each[0] for each in segments}
                                 & {TIMELINE, WATCH_LIST, WATCH, TALLY, VALUE_ROW, CALL_SAMPLES}))
    body = chooser.choice([body for each, _, body in segments if each == kind])
    used = [offset for offset in range(0, len(body), 8) if any(body[offset:offset + 8])] or [0]
    offset = chooser.choice(chooser.choice([used, used[-40:], range(0, min(len(body), 128), 8)]))
    if chooser.random() < 0.5:
        body[offset + chooser.randrange(8)] = chooser.randrange(256)
    else:
        struct.pack_into("<Q", body, offset, chooser.choice([0, 1, 2**32 - 1, 2**63 - 1, 2**63,
                                                             2**64 - 1]))


def check_damaged(work, mode, seed):
    chooser = random.Random(seed)
    header, segments = take_apart(PINNED[mode])
    for _ in range(chooser.choice([3, 20, 60])):
        damage(chooser, segments)
    data = put_together(header, segments)
    (work.path / "trace.bin").write_bytes(data[:chooser.choice([None] * 4 + [
        chooser.randrange(len(data))])])
    command = chooser.choice([*VIEWS[:2], "--view slowest --function . --limit 50", "--view replay",
                              "--view replay --function . --call 2", "--format html",
                              "--format chrome --keep-arguments", "pack --keep-arguments"])
    (work.path / "output").unlink(missing_ok=True)
    done = work.analyze(*command.split(), "trace.bin", "-o", "output", status=None)
    assert done.returncode in (0, 1), f"{mode} {seed}: {command}\n{done.stderr}"
    if done.returncode == 0 and command.startswith("pack"):
        work.analyze(*chooser.choice(VIEWS[:3]).split(), "output")


@pytest.mark.parametrize("mode", PINNED)
def test_damaged_traces(work, mode):
    for seed in range(20):
        check_damaged(work, mode, seed)
