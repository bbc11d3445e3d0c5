"""Reported times against known ones, on an idle processor and on one with four times the work.

Functions compute for 1, 10 and 100 ms, then sleep for as long, and are checked against their own
clocks. A loop of tiny calls shows how much of the hooks' CPU time is removed. Both are built with
cprof-cc. A crowded run shares one processor with three busy loops.
"""
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from .common import WORKLOADS, Choices, Word, analyze, print_table, run

CALLS = 5_000_000
RIVALS = 3
PINNED: list[Word] = ["taskset", "-c", min(os.sched_getaffinity(0))]

Figures = dict[str, float]


def spin_errors(prefix: Path, scratch: Path) -> Figures:
    lines = run([*PINNED, "./spins"], scratch).stdout.splitlines()
    reported = {one["name"]: one for one in analyze(prefix, scratch)["functions"]}
    return {f"error in {metric}, {name.removeprefix('spend_')} ms":
            abs(reported[name][f"self_{metric}_ns"] / int(real) - 1)
            for name, *own in map(str.split, lines) for metric, real in zip(("cpu", "wait"), own)}


def share_removed(prefix: Path, scratch: Path) -> Figures:
    plain = run([*PINNED, "./plain", CALLS, 1], scratch).cpu_seconds
    profiled = run([*PINNED, "./tiny_calls", CALLS, 1], scratch).cpu_seconds
    removed = analyze(prefix, scratch)["overhead_ns"] / 1e9
    return {f"added CPU time removed from {CALLS:,} tiny calls": removed / (profiled - plain)}


def measure(prefix: Path, scratch: Path, rivals: int) -> Figures:
    with ExitStack() as stack:
        for _ in range(rivals):
            rival = subprocess.Popen([*map(str, PINNED), "sh", "-c", "while :; do :; done"])
            stack.enter_context(rival)
            stack.callback(rival.kill)
        figures = spin_errors(prefix, scratch) | share_removed(prefix, scratch)
    return figures


def summarize(values: list[float]) -> list[str]:
    return [f"{median(values):.2%}", f"{max(values):.2%}"]


def main(prefix: Path, scratch: Path) -> None:
    run(["gcc", "-O2", "-pthread", WORKLOADS / "tiny_calls.c", "-o", "plain"], scratch)
    for name in ("spins", "tiny_calls"):
        run([prefix / "bin/cprof-cc", "-O2", "-pthread", WORKLOADS / f"{name}.c", "-o", name],
            scratch, {"CPROF_CC": "gcc"})
    rounds = [[measure(prefix, scratch, rivals) for rivals in (0, RIVALS)]
              for _ in range(3 * Choices.runs)]
    print_table("Known times",
                ["Figure", "Idle, median", "Idle, most", "Crowded, median", "Crowded, most"],
                ([name, *summarize([idle[name] for idle, _ in rounds]),
                  *summarize([crowded[name] for _, crowded in rounds])] for name in rounds[0][0]))
