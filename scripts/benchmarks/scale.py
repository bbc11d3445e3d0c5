"""The analyzer's time and memory as call paths grow."""
from pathlib import Path
from statistics import median

from .common import WORKLOADS, Choices, link_flags, print_table, run


def main(prefix: Path, scratch: Path) -> None:
    run(["gcc", "-O2", "-g", "-finstrument-functions", WORKLOADS / "many_paths.c", "-o", "paths",
         *link_flags(prefix / "lib")], scratch)
    rows = []
    for levels in (5, 6):
        recording = run(["./paths", levels], scratch)
        size = (scratch / "trace.bin").stat().st_size
        for form in ("text", "json", "flamegraph"):
            reports = [run([prefix / "bin/cprof-analyze", "--format", form, "trace.bin"], scratch)
                       for _ in range(Choices.runs)]
            rows.append([f"{sum(10 ** level for level in range(levels + 1)):,}",
                         f"{recording.seconds:.2f} s", f"{size / 1e6:.1f} MB", form,
                         f"{median(report.seconds for report in reports):.2f} s",
                         f"{max(report.peak_bytes for report in reports) / 1e6:.0f} MB"])
    print_table("Many paths", ["Paths", "Run", "Trace", "Format", "Analysis", "Memory"], rows)
