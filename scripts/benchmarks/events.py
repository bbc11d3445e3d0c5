"""What `--event` costs, and whether its counts are perf's.

The reference for modules is a perf run that records every page fault and no stack, and that for the
total is getrusage. cprof records every fault too, and so costs more than perf's default, which
samples them.
"""
import re
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from . import calls
from .common import WORKLOADS, Choices, Word, analyze, interleave, median_ratio, print_table, run
from .shares import Shares, misplaced

LISTS = ["cpu-clock", "cpu-clock,page-faults",
         "cpu-clock,page-faults,context-switches,major-faults"]
PYTHON: list[Word] = ["/usr/bin/python3", WORKLOADS / "faulting.py"]
EVENTS = "page-faults,context-switches"
PERF: list[Word] = ["perf", "record", "-q", "--no-buildid", "--no-bpf-event", "-e", EVENTS]


def one_call(scratch: Path) -> None:
    def cost(events: str) -> float:
        return float(run(["./wrapper", calls.CALLS, 1], scratch, {"CPROF_EVENT": events}).stdout)

    costs = interleave({events: partial(cost, events) for events in LISTS}, 2 * Choices.runs)
    print_table("One call", ["Events", "ns"],
                [[f"`{events}`", f"{median(costs[events]):.1f}"] for events in LISTS])


# Debian's python3 is stripped, so the profilers agree only on its modules.
def faults_by_perf(scratch: Path) -> Shares:
    script = run(["perf", "script", "-G", "-F", "event,period,ip,dso"], scratch).stdout
    faults: Counter[str] = Counter()
    for period, module in re.findall(r"(\d+) +page-faults\S*: +\w+ \((.*)\)", script):
        faults["kernel" if "kernel" in module else Path(module).name] += int(period)
    return dict(faults)


def faults_by_cprof(prefix: Path, scratch: Path) -> Shares:
    faults: Counter[str] = Counter()
    for function in analyze(prefix, scratch)["functions"]:
        faults[function["module"]] += function["page_faults"]
    return dict(faults)


def without_hooks(prefix: Path, scratch: Path) -> None:
    dwarf: list[Word] = ["--call-graph", "dwarf"]
    profilers: dict[str, list[Word]] = {
        "cprof": [prefix / "bin/cprof", "run", "--event", EVENTS],
        "`perf record --call-graph dwarf`": [*PERF, *dwarf],
        "The same with `-c 1`": [*PERF, *dwarf, "-c", 1]}

    def seconds(launcher: list[Word]) -> float:
        return run([*launcher, *PYTHON], scratch).seconds

    launchers: dict[str, list[Word]] = {"plain": [], **profilers}
    times = interleave({name: partial(seconds, launcher) for name, launcher in launchers.items()},
                       Choices.runs)
    seconds([*PERF, "-c", 1, "-m", "64M"])  # every fault, with no stack
    exact = faults_by_perf(scratch)
    rows = []
    for name, launcher in profilers.items():
        counted = int(run([*launcher, *PYTHON], scratch).stdout)  # it differs from run to run
        is_own = name == "cprof"
        faults = faults_by_cprof(prefix, scratch) if is_own else faults_by_perf(scratch)
        size = (scratch / ("trace.bin" if is_own else "perf.data")).stat().st_size
        rows.append([name, f"{median_ratio(times[name], times['plain']):.2f}x",
                     f"{sum(faults.values()) / counted:.1%}",
                     f"{misplaced(faults, exact):.1%}", f"{size / 1e6:,.1f} MB"])
    print_table(f"Python, with {sum(exact.values()):,} page faults",
                ["Profiler", "Slowdown", "Faults, of getrusage's", "In the wrong module", "File"],
                rows)
    (scratch / "perf.data").unlink()
    (scratch / "perf.data.old").unlink(missing_ok=True)


def main(prefix: Path, scratch: Path) -> None:
    calls.build(prefix, scratch)
    one_call(scratch)
    without_hooks(prefix, scratch)
