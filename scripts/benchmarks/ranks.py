"""The analyzer's time and memory as the ranks of a job grow.

Each rank is a trace of duktape, built with -finstrument-functions.
"""
import shutil
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import median
from typing import Sequence

from .common import Choices, Word, print_table, run
from .programs import PROGRAMS, build

SIZES = (1, 100, 1000)
STAGE = 100  # ranks in each first-stage pack


def record_job(program: Path, where: Path) -> list[Path]:
    """Each rank really runs, with the variables that MPICH would give it."""
    size = SIZES[-1]

    def record(rank: int) -> Path:
        run([program, 1], where, {"PMI_RANK": str(rank), "PMI_SIZE": str(size)})
        return where / f"trace.{rank}.bin"

    shutil.rmtree(where, ignore_errors=True)
    where.mkdir()
    with ThreadPoolExecutor(cpu_count()) as workers:
        return list(workers.map(record, range(size)))


def main(prefix: Path, scratch: Path) -> None:
    analyzer = prefix / "bin/cprof-analyze"
    traces = record_job(build(prefix, PROGRAMS[0], "flag", scratch), scratch / "job")

    def measure(name: str, words: Sequence[Word], inputs: Sequence[Path]) -> list[str]:
        outcomes = [run([analyzer, *words, *inputs], scratch) for _ in range(min(Choices.runs, 3))]
        return [name, f"{sum(file.stat().st_size for file in inputs) / 1e6:,.1f} MB",
                f"{median(outcome.seconds for outcome in outcomes):.2f} s",
                f"{max(outcome.peak_bytes for outcome in outcomes) / 1e6:.0f} MB"]

    view = ["--view", "ranks"]
    rows = [measure(f"Report on {size:,}", view, traces[:size]) for size in SIZES]
    packs = [scratch / f"{first}.cprof" for first in range(0, len(traces), STAGE)]
    for number, pack in enumerate(packs):
        run([analyzer, "pack", "-o", pack, *traces[number * STAGE:][:STAGE]], scratch)
    rows.append(measure(f"Pack {len(packs)} packs", ["pack", "-o", "staged.cprof"], packs))
    rows.append(measure("Report on that pack", view, [scratch / "staged.cprof"]))
    run([analyzer, "pack", "-o", "whole.cprof", *traces], scratch)
    if (scratch / "whole.cprof").read_bytes() != (scratch / "staged.cprof").read_bytes():
        raise SystemExit("packing in stages gave another result")
    shutil.rmtree(scratch / "job")
    print_table("Ranks of duktape", ["Step", "Input", "Time", "Memory"], rows)
