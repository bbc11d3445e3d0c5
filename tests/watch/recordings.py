"""Builds and watches the programs of programs/recording, and reads what the reports say."""
import json
import re
from collections import Counter
from dataclasses import dataclass

import pytest

from support import ANALYZER, PREFIX, TESTS
from support.builds import made_once
from support.sampling import launcher_for
from support.timelines import rows

SOURCES = TESTS / "watch/programs/recording"
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


@dataclass(frozen=True)
class Mode:
    name: str
    options: tuple = ()
    sampler: str | None = None

    def launcher(self, *options, pattern="watched*"):
        return [*launcher_for(self.sampler), PREFIX / "bin/cprof", "run", *self.options, *options,
                "--watch", pattern, "--"]


DEFAULT = Mode("default")
LIGHT = Mode("light", ("--light",), "perf")
TIMER = Mode("timer", ("--light",), "timer")

# The two ways to run a hook; and the two samplers too.
timings = pytest.mark.parametrize("mode", [DEFAULT, LIGHT], ids=lambda mode: mode.name)
modes = pytest.mark.parametrize("mode", [DEFAULT, LIGHT, TIMER], ids=lambda mode: mode.name)


def program_finder(tmp_path_factory):
    """A fixture that gives the executable of a source. Each is built once for all tests."""
    def find(source, *flags, hooks="wrapper", build="gcc -O2"):
        def fill(work):
            compiler, level = build.split()
            if hooks == "wrapper":
                wrapper = "cprof-c++" if source.endswith(".cc") else "cprof-cc"
                work.run(PREFIX / "bin" / wrapper, level, "-g", "-pthread", SOURCES / source,
                         *flags, "-o", "prog")
            else:
                plain = {"hooks": (), "link": ()} if hooks is None else {}
                work.build(SOURCES / source, *flags, build=build, **plain)

        assert hooks != "wrapper" or build.startswith("gcc")
        name = re.sub(r"\W", "", f"watch{source}{flags}{hooks}{build}")
        return made_once(tmp_path_factory, name, fill) / "prog"
    return find


def view(work, name, *arguments, trace="trace.bin"):
    """Without the sanitizers, as a ring may be long."""
    text = work.run(ANALYZER, "--view", name, *arguments, trace).stdout
    assert "damaged" not in text
    return text


def number(text):
    return int(text.replace(",", ""))


def duration(text):
    amount, unit = text.lstrip("~>").split()
    return float(amount.replace(",", "")) * NANOSECONDS[unit]


def tally(work, trace="trace.bin"):
    """The timed calls by function, and the others by the first two words of the reason."""
    text = view(work, "percentiles", "--limit", "0", trace=trace)
    timed = Counter()
    for row in rows(text):
        timed[row[6]] += number(row[0])
    dropped = re.findall(r"([\d,]+) more w\w+ not timed: (\w+ \w+)", " ".join(text.split()))
    return timed, {reason: number(count) for count, reason in dropped}


def calls_made(work):
    """As in "f(n=1)", in the order of their ends, with no addresses that differ between runs."""
    text = work.run(ANALYZER, "--format", "chrome", "--keep-arguments", "trace.bin").stdout
    events = json.loads(re.sub(r"0x[57][0-9a-f]{11}\b", "ADDRESS", text))["traceEvents"]
    ends = [event for event in events if "arguments" in event.get("args", {})]
    return [f"{end['name']}({', '.join(map('='.join, end['args']['arguments'].items()))})"
            for end in sorted(ends, key=lambda end: end["ts"])]
