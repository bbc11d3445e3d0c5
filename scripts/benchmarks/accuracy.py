"""Reported times against known ones."""
from pathlib import Path
from statistics import median

from .common import WORKLOADS, Choices, analyze, link_flags, print_table, run

CALLS = 5_000_000


def totals(prefix: Path, scratch: Path) -> dict[str, int]:
    return {one["name"]: one["total_ns"] for one in analyze(prefix, scratch)["functions"]}


def spin_errors(prefix: Path, scratch: Path) -> dict[str, float]:
    lines = run(["./spins"], scratch).stdout.splitlines()
    reported = totals(prefix, scratch)
    return {name: abs(reported[name] / int(real) - 1) for name, real in map(str.split, lines)}


def share_removed(prefix: Path, scratch: Path) -> float:
    plain = float(run(["./plain", CALLS, 1], scratch).stdout)
    profiled = float(run(["./tiny_calls", CALLS, 1], scratch).stdout)
    return (profiled - totals(prefix, scratch)["loop"] / CALLS) / (profiled - plain)


def main(prefix: Path, scratch: Path) -> None:
    run(["gcc", "-O2", "-pthread", WORKLOADS / "tiny_calls.c", "-o", "plain"], scratch)
    for name in ("spins", "tiny_calls"):
        run(["gcc", "-O2", "-g", "-pthread", "-finstrument-functions", WORKLOADS / f"{name}.c",
             "-o", name, *link_flags(prefix / "lib")], scratch)
    spins = [spin_errors(prefix, scratch) for _ in range(3 * Choices.runs)]
    figures = {f"error for {name}": [one[name] for one in spins] for name in spins[0]}
    figures[f"added time removed from {CALLS:,} tiny calls"] = [
        share_removed(prefix, scratch) for _ in range(3 * Choices.runs)]
    print_table("Known times", ["Figure", "Median", "Least", "Most"],
                ([name, *(f"{one:.2%}" for one in (median(values), min(values), max(values)))]
                 for name, values in figures.items()))
