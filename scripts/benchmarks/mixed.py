"""Python with one extension that has hooks: each timing's cost, and the extension's share."""
from functools import partial
from pathlib import Path
from statistics import median
from typing import Sequence

from .common import WORKLOADS, Choices, Word, analyze, interleave, median_ratio, print_table, run
from .shares import perf_record

PYTHON = "/usr/bin/python3"
# It prints the extension's share of the CPU time, by the clocks.
SCRIPT = """
import extension, json, random, threading, time
spent = []
def work():
    for _ in range(1500):
        json.loads(json.dumps([{"key": [i, str(i)]} for i in range(random.randrange(1000))]))
        spent.append(extension.spin(random.randrange(100000)))
thread = threading.Thread(target=work)
thread.start(), thread.join(), work()
print(sum(spent) / time.process_time())
"""


def main(prefix: Path, scratch: Path) -> None:
    flags = run([f"{PYTHON}-config", "--includes"], scratch).stdout.split()
    compilers: dict[str, Word] = {"plain": "gcc", "hooked": prefix / "bin/cprof-cc"}
    for folder, compiler in compilers.items():
        (scratch / folder).mkdir(exist_ok=True)
        run([compiler, "-O2", "-g", "-shared", "-fPIC", *flags, WORKLOADS / "extension.c", "-o",
             f"{folder}/extension.so"], scratch)
    cprof: list[Word] = [prefix / "bin/cprof", "run"]
    ways: dict[str, list[Word]] = {
        "No profiler": [], "perf, 4 kHz, 16 KiB of stack": perf_record(4000, 16384),
        "cycles": [*cprof, "--"], "samples": [*cprof, "--time", "samples", "--"],
        "light": [*cprof, "--light", "--"], "light, by the timer": ["env", "CPROF_TIME=light"]}
    shares: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}

    def cost(name: str, launcher: Sequence[Word]) -> float:
        is_cprof = bool(launcher) and launcher[0] != "perf"
        where = scratch / ("hooked" if is_cprof else "plain")
        outcome = run([*launcher, PYTHON, "-c", SCRIPT], where)
        if is_cprof:
            report = analyze(prefix, where)
            (spin,) = [found for found in report["functions"] if found["name"] == "spin"]
            in_all = report["total_cpu_ns"] + report["outside_cpu_ns"]
            shares[name].append((spin["total_cpu_ns"] / in_all, float(outcome.stdout)))
        return outcome.seconds

    costs = interleave({name: partial(cost, name, way) for name, way in ways.items()}, Choices.runs)
    print_table("Python with an extension", ["Timing", "Slowdown", "Its share", "By its own clock"],
                ([name, f"{median_ratio(values, costs['No profiler']):.2f}x",
                  *([f"{median(column):.1%}" for column in zip(*shares[name])] or ["", ""])]
                 for name, values in costs.items()))
