"""Whether diff finds a planted regression, and stays quiet about two sets of runs of one build."""
import json
import shutil
from pathlib import Path
from typing import Any, Mapping, Sequence

from .common import WORKLOADS, Choices, Word, link_flags, print_table, run

TRIALS = 3
ROUNDS = 3
SOURCE = WORKLOADS / "json_workload.cc"
MODES = {"cycles": {"CPROF_TIME": "cycles"}, "samples": {"CPROF_TIME": "samples"}}


def build(prefix: Path, scratch: Path, name: str, *flags: str) -> Path:
    """The object is kept, as it takes long; linking again picks up a new cprof."""
    built = scratch / f"{name}.o"
    if not built.exists() or built.stat().st_mtime < SOURCE.stat().st_mtime:
        run(["g++", "-O2", "-g", "-finstrument-functions", *flags, "-c", SOURCE, "-o", built],
            scratch)
    run(["g++", built, "-o", name, *link_flags(prefix / "lib")], scratch)
    return scratch / name


def record(scratch: Path, binaries: Mapping[str, Path], settings: Mapping[str, str],
           in_turn: bool) -> None:
    """Leaves a directory of runs under each name."""
    for name in binaries:
        shutil.rmtree(scratch / name, ignore_errors=True)
        (scratch / name).mkdir()
    order = [(number, name) for name in binaries for number in range(Choices.runs)]
    for number, name in sorted(order) if in_turn else order:
        run([binaries[name], ROUNDS], scratch,
            {**settings, "CPROF_OUTPUT": f"{name}/{number}.bin"})


def diff(prefix: Path, scratch: Path, old: str, new: str) -> Any:
    command: list[Word] = [prefix / "bin/cprof-analyze", "diff", "--format", "json", old, new]
    return json.loads(run(command, scratch).stdout)


def names_the_copy(comparison: Any) -> bool:
    """The caller makes and destroys the copy, so the cause is on the line that calls weigh."""
    lines = SOURCE.read_text().splitlines()
    top = comparison["functions"][0]
    caller = top["called_from"]
    return bool(caller and Path(caller["file"] or "").name == SOURCE.name
                and "weigh(order)" in lines[caller["line"] - 1] and top["cause"] > 0)


def false_alarms(comparison: Any) -> int:
    return sum(one["verdict"] == "significant"
               for one in [comparison["total"], *comparison["functions"]])


def tally(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def measure(prefix: Path, scratch: Path, binaries: Mapping[str, Path], mode: str,
            in_turn: bool) -> list[str]:
    planted, single, unchanged = [], [], []
    for _ in range(TRIALS):
        record(scratch, binaries, MODES[mode], in_turn)
        planted.append(diff(prefix, scratch, "old", "new"))
        unchanged.append(diff(prefix, scratch, "old", "again"))
        single.append(diff(prefix, scratch, "old/0.bin", "new/0.bin"))
    drifts = [abs(one["total"]["change"]) / one["total"]["old"] for one in unchanged]
    return [mode, "in turn" if in_turn else "set after set",
            tally([names_the_copy(one) for one in planted]),
            tally([names_the_copy(one) for one in single]),
            f"{sum(map(false_alarms, unchanged))} in {TRIALS} x {len(unchanged[0]['functions']):,}",
            f"{max(drifts):.0%}"]


def main(prefix: Path, scratch: Path) -> None:
    plain = build(prefix, scratch, "json-plain")
    binaries = {"old": plain, "again": plain,
                "new": build(prefix, scratch, "json-planted", "-DPLANT_REGRESSION")}
    print_table(f"diff on nlohmann-json, {Choices.runs} runs a side",
                ["Time", "Runs", "Planted copy is first", "With one run a side",
                 "False alarms, one build", "Its greatest drift"],
                [measure(prefix, scratch, binaries, mode, in_turn)
                 for mode in MODES for in_turn in (True, False)])
    run([prefix / "bin/cprof-analyze", "pack", "old", "-o", "old.cprof"], scratch)
    traces = sum(trace.stat().st_size for trace in (scratch / "old").iterdir())
    print(f"\n{Choices.runs} sampled traces take {traces:,} bytes, and their pack "
          f"{(scratch / 'old.cprof').stat().st_size:,}.")
