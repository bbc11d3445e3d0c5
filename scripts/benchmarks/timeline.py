"""What a timeline costs: time beside the floor, bytes for each call, and reading it back.

The real programs' runs are short, and include start-up.
"""
import re
from functools import partial
from pathlib import Path
from statistics import median
from typing import Mapping

from . import calls, programs
from .common import Choices, Word, analyze, interleave, median_ratio, print_table, run

TIMELINE = {"CPROF_TIMELINE": "1"}
VARIANTS: dict[str, Mapping[str, str]] = {
    "no timeline": {}, "timeline": TIMELINE, "ring of 8 MB": {"CPROF_TIMELINE_RING": "8"},
    "at least 10 us": {"CPROF_TIMELINE_MIN": "10us"},
    "past depth 1": {"CPROF_TIMELINE_DEPTH": "1"}, "within depth 9": {"CPROF_TIMELINE_DEPTH": "9"}}
# Of the rounds that take a second unprofiled: with every call timed, that is still many calls.
SHORTENING = 100


def tiny_calls(prefix: Path, scratch: Path, floor: Mapping[str, str]) -> None:
    def cost(program: str, settings: Mapping[str, str]) -> float:
        return float(run([program, calls.CALLS, 1], scratch, settings).stdout)

    rows = []
    for label, program in (("flag", "./flag"), ("cprof-cc", "./wrapper")):
        costs = interleave({name: partial(cost, program, settings)
                            for name, settings in {"floor": floor, **VARIANTS}.items()},
                           2 * Choices.runs)
        rows += [[f"{label}, {name}", f"{median(costs[name]):.1f}",
                  f"{median_ratio(costs[name], costs['floor']):.2f}"] for name in costs]
    print_table("One call", ["Variant", "ns", "x floor"], rows)


def real_program(prefix: Path, binary: Path, rounds: int, floor: Mapping[str, str]) -> list[str]:
    def seconds(settings: Mapping[str, str]) -> float:
        for old in binary.parent.glob("trace.bin*"):
            old.unlink()
        return run([binary, rounds], binary.parent, settings).seconds

    trace = binary.parent / "trace.bin"
    seconds({})
    plain_size = trace.stat().st_size
    times = interleave({"floor": partial(seconds, floor), "plain": partial(seconds, {}),
                        "timeline": partial(seconds, TIMELINE)}, Choices.runs)
    count = sum(function["calls"] for function in analyze(prefix, binary.parent)["functions"])
    return [binary.parent.name.replace("-wrapper", ", cprof-cc").replace("-flag", ", flag"),
            f"{count:,}", f"{(trace.stat().st_size - plain_size) / count:.2f}",
            *(f"{median_ratio(times[name], times['floor']):.2f}" for name in ("plain", "timeline"))]


def reading(prefix: Path, scratch: Path) -> None:
    rows = []
    for count in (calls.CALLS // 10, calls.CALLS * 3):
        run(["./flag", count, 1], scratch, TIMELINE)
        for report in ("--view=percentiles", "--view=replay", "--format=chrome"):
            # A child of this process would start with this one's peak memory.
            command: list[Word] = ["time", "-f", "peak %M", prefix / "bin/cprof-analyze", report,
                                   "-o", "/dev/null", "trace.bin"]
            seconds = run(command, scratch).seconds
            (peak,) = re.findall(r"^peak (\d+)$", (scratch / "stderr").read_text(), re.M)
            rows.append([f"`{report}`", f"{count:,}", f"{seconds:.2f} s",
                         f"{int(peak) / 1024:.1f} MB"])
    print_table("Reading a timeline", ["Report", "Calls", "Time", "Peak memory"], rows)


def main(prefix: Path, scratch: Path) -> None:
    floor = {"LD_LIBRARY_PATH": str(scratch / "floor")}
    built = scratch.parent / "programs"  # they take minutes, so that part's objects are shared
    built.mkdir(exist_ok=True)
    calls.build(prefix, scratch)
    tiny_calls(prefix, scratch, floor)
    print_table("Real programs",
                ["Program", "Calls", "Bytes a call", "No timeline, x floor", "Timeline, x floor"],
                [real_program(prefix, programs.build(prefix, program, kind, built),
                              max(program.rounds // SHORTENING, 1) * (1 if kind == "flag" else 4),
                              floor)
                 for program in programs.PROGRAMS for kind in ("flag", "wrapper")
                 if re.search(Choices.only, program.name)])
    reading(prefix, scratch)
