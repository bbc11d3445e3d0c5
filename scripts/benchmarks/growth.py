"""What a job costs at a usual size and at ten times that.

It gives wall time, and the disk that the traces take. Each thread has 210 call paths, and eight run
at a time. The recursion has two call sites.
"""
import shutil
from functools import partial
from pathlib import Path
from statistics import median

from .common import WORKLOADS, Choices, Word, interleave, print_table, run

# The kind of job, its usual size, and the options of `cprof run`; None for the plain build.
JOBS: dict[str, tuple[str, int, list[str] | None]] = {
    "1,600 threads, plain build": ("threads", 1600, None),
    "1,600 threads": ("threads", 1600, []),
    "100 children that exit, plain build": ("exit", 100, None),
    "100 children that exit": ("exit", 100, []),
    "100 children that `_exit`": ("_exit", 100, []),
    "100 children that `exec`": ("exec", 100, []),
    "2 million recursive calls": ("recursion", 10 ** 6, []),
    "the same, `--depth 40`": ("recursion", 10 ** 6, ["--depth", "40"]),
    "200 MiB of heap and 20 children, `--heap`": ("heap", 200, ["--heap"]),
    "the same, with `--no-leak-scan`": ("heap", 200, ["--heap", "--no-leak-scan"]),
}


def main(prefix: Path, scratch: Path) -> None:
    for compiler, output in (prefix / "bin/cprof-cc", "hooked"), (Path("gcc"), "plain"):
        run([compiler, "-O2", "-pthread", WORKLOADS / "growing_jobs.c", "-o", output], scratch)
    disk_bytes: dict[str, int] = {}

    def measure(name: str, factor: int) -> float:
        kind, size, options = JOBS[name]
        traces = scratch / "traces"
        shutil.rmtree(traces, ignore_errors=True)
        traces.mkdir()
        start: list[Word] = ["./plain"] if options is None else [
            prefix / "bin/cprof", "run", "-o", traces / "trace.bin", *options, "--", "./hooked"]
        seconds = run([*start, kind, size * factor], scratch).seconds
        disk_bytes[f"{name} {factor}"] = sum(path.stat().st_blocks * 512
                                             for path in traces.iterdir())
        return seconds

    seconds = interleave({f"{name} {factor}": partial(measure, name, factor)
                          for name in JOBS for factor in (1, 10)}, Choices.runs)

    def cell(key: str) -> str:
        disk = f", {disk_bytes[key] / 1e6:.2f} MB" if disk_bytes[key] else ""
        return f"{median(seconds[key]):.2f} s{disk}"

    print_table("Growing jobs", ["Job", "As named", "Ten times that"],
                ([name, cell(f"{name} 1"), cell(f"{name} 10")] for name in JOBS))
