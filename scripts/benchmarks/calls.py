"""The cost of one call of a tiny function, beside the floor, uftrace and gprof.

The floor is a library in cprof's place whose hooks only read the TSC. Ratios to it are higher on a
processor that reads the TSC in less time, and while another guest shares the core. The loop stays
in the cache, so cprof reads its clock without a fence.
"""
from functools import partial
from pathlib import Path
from statistics import median
from typing import Mapping, Sequence

from .common import (ROOT, WORKLOADS, Choices, Word, interleave, link_flags, median_ratio,
                     print_table, run)

CALLS = 3_000_000


def build(prefix: Path, scratch: Path) -> None:
    """The floor's library takes libcprof.so.1's place, so both are linked the same way."""
    for name in ("floor", "empty"):
        (scratch / name).mkdir(exist_ok=True)
        run(["gcc", "-shared", f"-D{name.upper()}", f"-I{ROOT}", WORKLOADS / "floor_hooks.S", "-o",
             f"{name}/libcprof.so.1"], scratch)
    common: list[Word] = ["-O2", "-g", "-pthread", WORKLOADS / "tiny_calls.c", "-o"]
    run(["gcc", *common, "plain"], scratch)
    run(["gcc", *common, "gprof", "-pg"], scratch)
    run(["gcc", *common, "unlinked", "-finstrument-functions"], scratch)
    run(["gcc", *common, "flag", "-finstrument-functions", *link_flags(prefix / "lib")], scratch)
    run([prefix / "bin/cprof-cc", *common, "wrapper"], scratch, {"CPROF_CC": "gcc"})


def main(prefix: Path, scratch: Path) -> None:
    def cost(command: Sequence[Word], settings: Mapping[str, str] = {}, threads: int = 1) -> float:
        return float(run([*command, CALLS, threads], scratch, settings).stdout)

    build(prefix, scratch)
    floor = {"LD_LIBRARY_PATH": str(scratch / "floor")}
    measures = {"no hooks": partial(cost, ["./plain"]),
                "gprof": partial(cost, ["./gprof"]),
                "uftrace": partial(cost, ["uftrace", "record", "--no-libcall", "./unlinked"])}
    for label, program in (("flag", "./flag"), ("cprof-cc", "./wrapper")):
        measures[f"{label}, floor"] = partial(cost, [program], floor)
        measures[f"{label}, empty hooks"] = partial(cost, [program],
                                                    {"LD_LIBRARY_PATH": str(scratch / "empty")})
        for mode in ("cycles", "samples", "none"):
            measures[f"{label}, {mode}"] = partial(cost, [program], {"CPROF_TIME": mode})
    measures["flag, cycles, two threads"] = partial(cost, ["./flag"], threads=2)
    measures["flag, floor, two threads"] = partial(cost, ["./flag"], floor, threads=2)
    measures["flag, excluded"] = partial(cost, ["./flag"], {"CPROF_EXCLUDE": "tiny"})
    measures["flag, throttled"] = partial(cost, ["./flag"], {"CPROF_THROTTLE": "1"})
    costs = interleave(measures, 3 * Choices.runs)

    def row(name: str) -> list[str]:
        bases = ["cprof-cc, floor" if name.startswith("cprof-cc") else "flag, floor", "uftrace",
                 "flag, cycles"]
        return [name, f"{median(costs[name]):.1f}",
                *(f"{median_ratio(costs[name], costs[base]):.2f}" for base in bases)]

    print_table("One call", ["Variant", "ns", "x floor", "x uftrace", "x flag, cycles"],
                map(row, costs))
