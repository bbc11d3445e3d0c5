"""Whether diff and its gates find a planted regression, and stay quiet about an unchanged build.

First json is built with -finstrument-functions, as it is and with one reference parameter made a
copy. The sides are run in turn, or set after set. A false alarm is a significant change between two
sets of runs of one build.

Then the gate is tried on cprof-cc builds, against packed baselines that were recorded first. The
planted work is a share of the CPU time of that try's unchanged runs: a loop in the largest
function, loops in the five to eight largest, or more rounds. Columns with fewer runs use the first
runs of the five. The rise that is printed is the median over the tries, and differs from the one
planted as the host's speed drifts.
"""
import csv
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Mapping, Sequence

from .common import WORKLOADS, Choices, Word, link_flags, median_ratio, print_table, run

TRIALS = 3
ROUNDS = 3
SOURCE = WORKLOADS / "json_workload.cc"
MODES = {"cycles": {"CPROF_TIME": "cycles"}, "samples": {"CPROF_TIME": "samples"}}

GATE, RISE, TRIES, BASELINES = "time>10%", 0.25, 20, 4
RUN_COUNTS = [1, 3, 5]
PLANTS = ["none", "one function", "several", "more calls"]


@dataclass
class Subject:
    name: str
    rounds: int  # a multiple of 1 / RISE
    library: list[Path]  # the files in which work is planted
    functions: list[str]  # the largest, greatest first


@dataclass
class Plant:
    command: list[Word]
    settings: dict[str, str]


SUBJECTS = [
    Subject("stb", 8, [Path("/usr/include/stb/stb_image.h"),
                       Path("/usr/include/stb/stb_image_write.h")],
            ["stbi_zlib_compress", "stbiw__encode_png_line", "stbiw__jpg_processDU",
             "stbi_write_png_to_mem", "stbi__create_png_image_raw"]),
    Subject("duktape", 4, [Path("/usr/share/duktape/duktape.c")],
            ["duk_heap_strtable_intern", "duk_hobject_realloc_props", "duk__match_regexp",
             "duk__get_own_propdesc_raw", "duk__js_execute_bytecode_inner", "duk_free_hobject",
             "duk_push_tval", "duk_hobject_getprop"]),
]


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


def find_copy(prefix: Path, scratch: Path) -> None:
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


def build_subject(prefix: Path, scratch: Path, subject: Subject, is_planted: bool) -> Path:
    """From copies of the library's files, whose functions may start with PLANT_WORK."""
    where = scratch / f"{subject.name}-{'planted' if is_planted else 'plain'}"
    names = "|".join(subject.functions)
    sources = [WORKLOADS / f"{subject.name}_workload.c"]
    for file in subject.library:
        text, copy = file.read_text(), where / file.parent.name / file.name
        if is_planted:
            text = re.sub(rf"^\w[^;{{}}\n]*\b({names})\([^;{{}}]*\)\s*\{{", r"\g<0> PLANT_WORK(\1)",
                          text, flags=re.MULTILINE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
        sources += [copy] if copy.suffix == ".c" else []
    run([prefix / "bin/cprof-cc", "-O2", "-I.", f"-I{subject.library[0].parent}", "-include",
         WORKLOADS / "planted_work.h", *sources, "-o", "program", "-lm"], where)
    return where / "program"


def record_set(prefix: Path, where: Path, plant: Plant) -> list[Path]:
    """Returns the traces, and leaves a pack of the first of them for each count."""
    shutil.rmtree(where, ignore_errors=True)
    where.mkdir(parents=True)
    traces = [where / f"{number}.bin" for number in range(max(RUN_COUNTS))]
    for trace in traces:
        run(plant.command, where, {**plant.settings, "CPROF_OUTPUT": trace.name})
    for before, count in zip([0, *RUN_COUNTS], RUN_COUNTS):
        inputs = [where / f"{before}.cprof"] * (before > 0) + traces[before:count]
        run([prefix / "bin/cprof-analyze", "pack", *inputs, "-o", f"{count}.cprof"], where)
    return traces


def self_times(prefix: Path, trace: Path) -> dict[str, tuple[int, int]]:
    """Each function's calls and CPU time."""
    report = run([prefix / "bin/cprof-analyze", "--format=csv", trace], trace.parent).stdout
    return {row["name"]: (int(row["calls"]), int(row["self_cpu_ns"]))
            for row in csv.DictReader(report.splitlines())}


def spread(steps: float, names: Sequence[str],
           times: Mapping[str, tuple[int, int]]) -> dict[str, str]:
    return {f"PLANT_{name}": str(round(1000 * steps / len(names) / times[name][0]))
            for name in names}


def time_of_step(prefix: Path, subject: Subject, planted: Path) -> float:
    """In nanoseconds, from runs in which the planted work is nearly all of one function's."""
    def profile(settings: Mapping[str, str]) -> dict[str, tuple[int, int]]:
        run([planted, subject.rounds], planted.parent, settings)
        return self_times(prefix, planted.parent / "trace.bin")

    steps, name, plain = 3e8, subject.functions[0], profile({})
    loaded = median(profile(spread(steps, [name], plain))[name][1] for _ in range(3))
    return (loaded - plain[name][1]) / steps


def record_tries(prefix: Path, scratch: Path, subject: Subject) -> None:
    """The machine drifts, so each try's planted work is sized by its own unchanged runs."""
    plain, planted = (build_subject(prefix, scratch, subject, each) for each in (False, True))
    step_ns, where = time_of_step(prefix, subject, planted), scratch / subject.name
    unchanged = Plant([plain, subject.rounds], {})
    for number in range(BASELINES):
        record_set(prefix, where / f"baseline/{number}", unchanged)
    for number in range(TRIES):
        runs = [self_times(prefix, trace)
                for trace in record_set(prefix, where / f"{PLANTS[0]}/{number}", unchanged)]
        cpu = sum(median(times.get(name, (0, 0))[1] for times in runs) for name in runs[0])
        plants = [Plant([planted, subject.rounds], spread(RISE * cpu / step_ns, names, runs[0]))
                  for names in (subject.functions[:1], subject.functions)]
        plants.append(Plant([planted, round(subject.rounds * (1 + RISE))], {}))
        for name, plant in zip(PLANTS[1:], plants):
            record_set(prefix, where / f"{name}/{number}", plant)


def gate(prefix: Path, old: Path, new: Path) -> Any:
    command: list[Word] = [prefix / "bin/cprof-analyze", "diff", "--format=json", "--limit=1",
                           "--fail-if", GATE, old, new]
    return json.loads(subprocess.run(list(map(str, command)), capture_output=True).stdout)


def judge_tries(prefix: Path, scratch: Path, subject: Subject) -> list[list[str]]:
    where = scratch / subject.name
    rows, cpu = [], {}
    for name in PLANTS:
        cells = []
        for count in RUN_COUNTS:
            tries = [gate(prefix, where / f"baseline/{number % BASELINES}/{count}.cprof",
                          where / f"{name}/{number}/{count}.cprof") for number in range(TRIES)]
            outcomes = Counter(one["gates"][0]["outcome"] for one in tries)
            cells.append(" / ".join(str(outcomes[key]) for key in ("passed", "unjudged", "failed")))
            cpu[name] = [one["total"]["new"] for one in tries]
        rise = median_ratio(cpu[name], cpu[PLANTS[0]]) - 1
        rows.append([subject.name, name, f"{rise:+.0%}", *cells])
    return rows


def main(prefix: Path, scratch: Path) -> None:
    if re.search(Choices.only, "json"):
        find_copy(prefix, scratch)
    rows = []
    for subject in SUBJECTS:
        if re.search(Choices.only, subject.name):
            record_tries(prefix, scratch, subject)
            rows += judge_tries(prefix, scratch, subject)
    print_table(f"'{GATE}' in {TRIES} tries: passed / not judged / failed "
                f"(load average {os.getloadavg()[1]:.1f})",
                ["Program", "Planted", "CPU time", *(f"{count} a side" for count in RUN_COUNTS)],
                rows)
