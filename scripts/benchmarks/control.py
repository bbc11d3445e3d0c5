"""What live control and streams cost: a paused call, a snapshot, a pipe and compression."""
import shlex
from functools import partial
from pathlib import Path
from statistics import median
from typing import Mapping

from . import calls
from .common import (WORKLOADS, Choices, Word, interleave, link_flags, median_ratio, print_table,
                     run)

CALL_VARIANTS = {"recording": {}, "paused": {"CPROF_PAUSED": "1"},
                 "a snapshot every 10 ms": {"CPROF_SNAPSHOT_EVERY": "10ms"},
                 "to a descriptor": {"CPROF_OUTPUT": "/dev/stderr"}}
# Each leaves the trace in a file whose name starts with "trace".
OUTPUTS = {"a file": "{program}",
           "a pipe, from the runtime": "CPROF_OUTPUT=- {program} | cat >trace",
           "a pipe, from `cprof run`": "{cprof} run -o - {program} | cat >trace",
           "zstd": "{cprof} run -o trace.zst {program}",
           "gzip": "{cprof} run -o trace.gz {program}"}
WORKS = {"100,000 call paths": "./many_paths 5",
         "a timeline of 3 million calls": f"env CPROF_TIMELINE=1 ./flag {calls.CALLS} 1"}


def remove_traces(scratch: Path) -> None:
    for old in scratch.glob("trace*"):
        old.unlink()


def one_call(scratch: Path) -> None:
    def cost(program: str, settings: Mapping[str, str]) -> float:
        remove_traces(scratch)
        return float(run([program, calls.CALLS, 1], scratch, settings).stdout)

    rows = []
    for label, program in (("flag", "./flag"), ("cprof-cc", "./wrapper")):
        costs = interleave({name: partial(cost, program, settings)
                            for name, settings in CALL_VARIANTS.items()}, 2 * Choices.runs)
        rows += [[f"{label}, {name}", f"{median(costs[name]):.1f}",
                  f"{median_ratio(costs[name], costs['recording']):.2f}"] for name in costs]
    print_table("One call", ["Variant", "ns", "x recording"], rows)


def snapshots(prefix: Path, scratch: Path) -> None:
    rows = []
    for levels in (1, 3, 5):
        remove_traces(scratch)
        times = run(["./snapshots", levels, 2 * Choices.runs], scratch).stdout.split()
        analyze: list[Word] = [prefix / "bin/cprof-analyze", "trace.bin"]
        reports = {"whole": analyze, "span": [*analyze, "--from", 1]}
        seconds = interleave({name: partial(lambda words: run(words, scratch).seconds, command)
                              for name, command in reports.items()}, Choices.runs)
        rows.append([f"{10**levels:,}",
                     f"{(scratch / 'trace.bin.snapshot-1').stat().st_size / 1000:,.0f} KB",
                     f"{median(map(float, times)):.2f} ms",
                     f"{median_ratio(seconds['span'], seconds['whole']):.2f}"])
    print_table("A snapshot", ["Call paths", "Size", "`cprof_snapshot`",
                               "Reporting a span, x the whole run"], rows)


def outputs(prefix: Path, scratch: Path) -> None:
    sizes = {}

    def seconds(name: str, program: str) -> float:
        script = OUTPUTS[name].format(program=program, cprof=shlex.quote(f"{prefix}/bin/cprof"))
        remove_traces(scratch)
        outcome = run(["bash", "-o", "pipefail", "-c", script], scratch, {"TMPDIR": str(scratch)})
        sizes[name] = sum(path.stat().st_size for path in scratch.glob("trace*"))
        return outcome.seconds

    for title, program in WORKS.items():
        times = interleave({name: partial(seconds, name, program) for name in OUTPUTS},
                           Choices.runs)
        print_table(f"Output of {title}", ["To", "Time", "x a file", "Size"],
                    [[name, f"{median(times[name]):.2f} s",
                      f"{median_ratio(times[name], times['a file']):.2f}",
                      f"{sizes[name] / 1e6:.2f} MB"] for name in OUTPUTS])


def main(prefix: Path, scratch: Path) -> None:
    flags: list[Word] = ["-O2", "-g", "-finstrument-functions", f"-I{prefix}/include",
                         *link_flags(prefix / "lib")]
    calls.build(prefix, scratch)
    for name in ("many_paths", "snapshots"):
        run(["gcc", WORKLOADS / f"{name}.c", "-o", name, *flags], scratch)
    one_call(scratch)
    snapshots(prefix, scratch)
    outputs(prefix, scratch)
