"""The cost of each part of cprof.h, beside that of an instrumented call."""
from functools import partial
from pathlib import Path
from statistics import median
from typing import Mapping

from .common import WORKLOADS, Choices, interleave, link_flags, median_ratio, print_table, run

PARTS = {"An instrumented call": "call", "A region": "region",
         "A region begun and ended by helpers": "helpers", "A call of generated code": "generated",
         "A mark": "mark", "A counter": "counter", "A pause and a resume": "pausing",
         "A pool's block and its free": "pool"}


def main(prefix: Path, scratch: Path) -> None:
    def cost(part: str, settings: Mapping[str, str] = {}) -> float:
        return float(run(["./api_calls", part], scratch, settings).stdout)

    run(["gcc", "-O2", "-g", "-finstrument-functions", f"-I{prefix}/include",
         WORKLOADS / "api_calls.c", "-o", "api_calls", *link_flags(prefix / "lib")], scratch)
    measures = {name: partial(cost, part) for name, part in PARTS.items()}
    measures["An instrumented call, while paused"] = partial(cost, "call", {"CPROF_PAUSED": "1"})
    measures["A pool's block and its free, with `--heap`"] = partial(
        cost, "pool", {"LD_PRELOAD": f"{prefix}/lib/libcprof_heap.so.1"})
    costs = interleave(measures, 2 * Choices.runs)
    print_table("cprof.h", ["Use", "ns", "x a call"],
                ([name, f"{median(values):.1f}",
                  f"{median_ratio(values, costs['An instrumented call']):.2f}"]
                 for name, values in costs.items()))
