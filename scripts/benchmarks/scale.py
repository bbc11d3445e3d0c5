"""The analyzer's time and memory as call paths grow."""
from pathlib import Path
from statistics import median

from .common import WORKLOADS, Choices, link_flags, print_table, run

LEVELS = (5, 6)
REPORTS = ["--format text", "-o out.json", "-o out.svg", "-o out.html", "--view tree",
           "--view bottom-up", "--view callers --function e0", "--view source --function e0",
           "--view threads", "--view files", "--view tree --limit 0 -o out.txt",
           "--view bottom-up --limit 0 -o out.txt"]


def main(prefix: Path, scratch: Path) -> None:
    run(["gcc", "-O2", "-g", "-finstrument-functions", WORKLOADS / "many_paths.c", "-o", "paths",
         *link_flags(prefix / "lib")], scratch)
    costs: dict[str, list[str]] = {name: [] for name in ("recording", *REPORTS)}
    for levels in LEVELS:
        recording = run(["./paths", levels], scratch)
        size = (scratch / "trace.bin").stat().st_size
        costs["recording"].append(f"{recording.seconds:.2f} s, {size / 1e6:.0f} MB of trace")
        for options in REPORTS:
            reports = [run([prefix / "bin/cprof-analyze", *options.split(), "trace.bin"], scratch)
                       for _ in range(min(Choices.runs, 3))]
            costs[options].append(f"{median(report.seconds for report in reports):.2f} s, "
                                  f"{max(report.peak_bytes for report in reports) / 1e6:.0f} MB")
    heads = [f"{int('1' * (levels + 1)):,} paths" for levels in LEVELS]
    print_table("Many paths", ["Step", *heads],
                ([name, *cells] for name, cells in costs.items()))
