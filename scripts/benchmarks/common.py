"""What the benchmarks share: building, running in turn, and printing tables.

A figure is the median of its rounds, and a ratio is the median of each round's ratio.
"""
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Callable, Iterable, Mapping, Sequence

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "scripts/benchmarks/workloads"

Word = str | Path | int


class Choices:
    """From the command line."""
    runs = 5
    only = ""
    redis_source: Path | None = None


@dataclass
class Outcome:
    stdout: str
    seconds: float
    peak_bytes: int
    cpu_seconds: float


def run(command: Sequence[Word], where: Path, settings: Mapping[str, str] = {},
        meanwhile: Callable[[int], None] | None = None) -> Outcome:
    """`meanwhile` is given the child's pid."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("CPROF_")}
    with open(where / "stdout", "w") as stdout, open(where / "stderr", "w") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], cwd=where, stdout=stdout,
                                 stderr=stderr, env={**clean, **settings})
        if meanwhile:
            meanwhile(child.pid)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{command[0]} failed:\n{(where / 'stderr').read_text()}")
    return Outcome((where / "stdout").read_text(errors="replace"), seconds, usage.ru_maxrss * 1024,
                   usage.ru_utime + usage.ru_stime)


def install(scratch: Path) -> Path:
    scratch.mkdir(parents=True, exist_ok=True)
    run(["make", "-C", ROOT, f"-j{os.cpu_count()}", "install", f"BUILD={scratch}/build",
         f"PREFIX={scratch}/prefix"], scratch)
    return scratch / "prefix"


def link_flags(library_directory: Path) -> list[str]:
    return [f"-L{library_directory}", f"-Wl,-rpath,{library_directory}", "-lcprof"]


def analyze(prefix: Path, where: Path) -> Any:
    command: list[Word] = [prefix / "bin/cprof-analyze", "--format", "json", "trace.bin"]
    return json.loads(run(command, where).stdout)


def interleave(measures: Mapping[str, Callable[[], float]], runs: int) -> dict[str, list[float]]:
    """Takes every measure once in each round, so that the machine's drift falls on all alike."""
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(runs)]
    return {name: [one[name] for one in rounds] for name in measures}


def median_ratio(tops: Iterable[float], bottoms: Iterable[float]) -> float:
    return median(top / bottom for top, bottom in zip(tops, bottoms))


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [heads, ["---"] * len(heads), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
