"""Real programs under each profiler: slowdown, trace size, analysis time and misplaced time.

Each program must give the same result under every variant. A shortened variant's time is scaled up,
but its trace and analysis are not. XRay patches every function, in basic mode, and is compared with
a plain clang build. The CPU time reported is the sum of self CPU times.

Misplaced time is half the summed absolute difference between a profile's shares of self CPU time
and perf's on the plain build. A thread that only waits is left out. `flag, cycles` is compared by
innermost inlined function, and the rest by machine function.

gprof is cheaper than `samples` because it has no exit hook, and takes 100 samples a second to
cprof's 4,000. The samples' cost is the difference from `none`. Throttling cannot give back the
inlining that the flag prevented, which json depends on.

Where calls take a few nanoseconds, two errors show in the CPU time reported. The processor goes on
with the program while it reads the TSC, so some of each call's work is removed with the hooks'
time. And the hooks cost more among a program's own branches and data than in the loop that measures
them. Which error is larger depends on the program and the host's load. With the flag, the calls and
the lost optimizations around the hooks count as the program's own time.
"""
import re
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable, Sequence

from . import shares
from .common import (WORKLOADS, Choices, Outcome, Word, analyze, link_flags, median_ratio,
                     print_table, run)


@dataclass
class Program:
    name: str
    rounds: int  # about a second, unprofiled
    sources: list[Path]
    waiter: str = ""  # a function that only blocks, which perf does not see and tracers do
    optimization: str = "-O2"


@dataclass
class Variant:
    name: str
    build: str
    settings: dict[str, str] = field(default_factory=dict)
    shortening: int = 1  # the slowest run fewer rounds, or tracers would write tens of gigabytes


@dataclass
class Result:
    seconds: float  # for the program's full number of rounds
    size: int = 0
    analysis: float = 0
    self_times: shares.Shares = field(default_factory=dict)
    reported: float = 0  # likewise


PROGRAMS = [
    Program("duktape", 120,
            [WORKLOADS / "duktape_workload.c", Path("/usr/share/duktape/duktape.c")]),
    Program("json", 400, [WORKLOADS / "json_workload.cc"]),
    Program("stb", 60, [WORKLOADS / "stb_workload.c"]),
    Program("threads", 400, [WORKLOADS / "threads_workload.cc"], waiter="main"),
]
# Filling its table takes much of the time, so a run of fewer rounds would be another program.
MEMORY_BOUND = Program("table", 2, [WORKLOADS / "table_workload.c"])
VARIANTS = [
    Variant("cprof-cc, samples", "wrapper", {"CPROF_TIME": "samples"}),
    Variant("cprof-cc, none", "wrapper", {"CPROF_TIME": "none"}),
    Variant("cprof-cc, cycles", "wrapper"),
    Variant("flag, cycles", "flag", shortening=10),
    Variant("flag, throttled", "flag", {"CPROF_THROTTLE": "1"}),
    Variant("gprof", "gprof"),
    Variant("uftrace", "gprof", shortening=20),
    Variant("XRay", "xray", shortening=20),
]


def compiler_for(prefix: Path, kind: str, is_cxx: bool) -> tuple[list[Word], dict[str, str]]:
    """Its command, and its environment."""
    gcc, clang = ("g++", "clang++") if is_cxx else ("gcc", "clang")
    wrapper = prefix / "bin" / ("cprof-c++" if is_cxx else "cprof-cc")
    compilers: dict[str, list[Word]] = {
        "plain": [gcc], "flag": [gcc, "-finstrument-functions"], "gprof": [gcc, "-pg"],
        "wrapper": [wrapper], "clang": [clang], "clang-wrapper": [wrapper],
        "xray": [clang, "-fxray-instrument", "-fxray-instruction-threshold=1"]}
    return compilers[kind], {"CPROF_CXX" if is_cxx else "CPROF_CC":
                             clang if kind == "clang-wrapper" else gcc}


def build(prefix: Path, program: Program, kind: str, scratch: Path) -> Path:
    """Objects are kept, as they take minutes; linking again picks up a new cprof."""
    where = scratch / f"{program.name}-{kind}"
    where.mkdir(exist_ok=True)
    compiler, settings = compiler_for(prefix, kind, program.sources[0].suffix == ".cc")
    objects = [where / f"{source.stem}.o" for source in program.sources]
    for source, built in zip(program.sources, objects):
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            run([*compiler, program.optimization, "-g", "-c", source, "-o", built], where, settings)
    libraries = link_flags(prefix / "lib") if kind == "flag" else []
    run([*compiler, *objects, "-o", program.name, "-pthread", "-lm", *libraries], where, settings)
    return where / program.name


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def measure_peer(variant: Variant, binary: Path, rounds: int) -> tuple[str, Result]:
    where = binary.parent
    command: list[Word] = [binary, rounds]
    report: list[Word]
    parse: Callable[[str], shares.Shares]
    if variant.name == "gprof":
        recorded, trace = run(command, where), where / "gmon.out"
        report, parse = ["gprof", "-bp", "--no-demangle", binary], shares.from_gprof
    elif variant.name == "uftrace":
        shutil.rmtree(trace := where / "uftrace.data", ignore_errors=True)
        recorded = run(["uftrace", "record", "--no-libcall", "--no-event", *command], where)
        report, parse = ["uftrace", "report", "--demangle=no", "-f", "self"], shares.from_uftrace
    else:
        for old in where.glob("xray-log.*"):
            old.unlink()
        recorded = run(command, where, {
            "XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
            "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0 max_stack_depth=1000"})
        trace = next(where.glob("xray-log.*"))
        report = ["llvm-xray", "account", "-k", "-d", "--format=csv", "-m", binary, trace]
        parse = lambda _: shares.from_xray(trace, binary)  # noqa: E731
    analysis = run(report, where)
    return recorded.stdout, Result(recorded.seconds, size_of(trace), analysis.seconds,
                                   parse(analysis.stdout))


def measure_cprof(prefix: Path, variant: Variant, binary: Path, rounds: int) -> tuple[str, Result]:
    recorded = run([binary, rounds], binary.parent, variant.settings)
    analysis = run([prefix / "bin/cprof-analyze", "trace.bin"], binary.parent)
    result = Result(recorded.seconds, size_of(binary.parent / "trace.bin"), analysis.seconds)
    if variant.settings.get("CPROF_TIME") != "none":
        result.self_times = shares.from_cprof(prefix, binary)
    return recorded.stdout, result


def measure(prefix: Path, program: Program, variant: Variant, binaries: dict[str, Path]) -> Result:
    rounds, binary = program.rounds // variant.shortening, binaries[variant.build]
    is_cprof = variant.build in ("flag", "wrapper")
    take: Callable[[Variant, Path, int], tuple[str, Result]] = measure_peer
    if is_cprof:
        take = partial(measure_cprof, prefix)
    start_up = take(variant, binary, 0)[1].seconds if variant.shortening > 1 else 0
    output, result = take(variant, binary, rounds)
    if int(output) * variant.shortening != int(run([binaries["plain"], 1], binary.parent).stdout) \
            * program.rounds:
        raise SystemExit(f"{program.name} gave another result under {variant.name}")
    result.seconds = start_up + (result.seconds - start_up) * variant.shortening
    result.self_times.pop(program.waiter, None)
    if is_cprof:
        result.reported = sum(result.self_times.values()) / 1e9 * variant.shortening
    return result


def growth(prefix: Path, program: Program, binary: Path) -> str:
    sizes, calls = [], []
    for rounds in (program.rounds // 20, program.rounds // 2):
        run([binary, rounds], binary.parent)
        sizes.append(size_of(binary.parent / "trace.bin"))
        calls.append(sum(one["calls"] for one in analyze(prefix, binary.parent)["functions"]))
    return (f"With the flag, {calls[0]:,} calls take {sizes[0]:,} bytes and {calls[1]:,} take "
            f"{sizes[1]:,} ({sizes[1] / sizes[0]:.2f}x).")


def row(variant: Variant, results: Sequence[Result], plain: Sequence[Outcome],
        reference: shares.Shares) -> list[str]:
    timed = [result for result in results if result.self_times]
    wrong = [shares.misplaced(result.self_times, reference) for result in timed]
    reported = median_ratio((result.reported for result in results),
                            (one.cpu_seconds for one in plain))
    slowdown = median_ratio((result.seconds for result in results), (one.seconds for one in plain))
    part = f" (1/{variant.shortening})" if variant.shortening > 1 else ""
    return [variant.name + part,
            f"{slowdown:.2f}x",
            f"{median(result.size for result in results) / 1e6:.2f} MB",
            f"{median(result.analysis for result in results):.2f} s",
            f"{median(wrong):.0%}" if wrong else "", f"{reported:.2f}x" if reported else ""]


def compare(prefix: Path, program: Program, variants: list[Variant], scratch: Path) -> None:
    bases = {variant.name: "clang" if variant.build == "xray" else "plain" for variant in variants}
    kinds = {"plain", *bases.values(), *(variant.build for variant in variants)}
    binaries = {kind: build(prefix, program, kind, scratch) for kind in kinds}
    plain: dict[str, list[Outcome]] = {base: [] for base in bases.values()}
    results: dict[str, list[Result]] = {variant.name: [] for variant in variants}
    for _ in range(Choices.runs):
        for base, outcomes in plain.items():
            outcomes.append(run([binaries[base], program.rounds], scratch))
        for variant in variants:
            results[variant.name].append(measure(prefix, program, variant, binaries))
    references = {base: shares.from_perf(binaries[base], program.rounds) for base in plain}
    first = next(iter(plain))
    noise = shares.misplaced(references[first][0],
                             shares.from_perf(binaries[first], program.rounds)[0])

    rows = [["perf, a second run", "", "", "", f"{noise:.0%}", ""]]
    for variant in variants:
        machine, inlined = references[bases[variant.name]]
        rows.append(row(variant, results[variant.name], plain[bases[variant.name]],
                        inlined if variant.name == "flag, cycles" else machine))
    print_table(f"{program.name}: {median(one.seconds for one in plain[first]):.2f} s unprofiled",
                ["Variant", "Slowdown", "Trace", "Analysis", "Misplaced", "CPU reported"], rows)
    if "flag, cycles" in results:
        print("\n" + growth(prefix, program, binaries["flag"]))


def main(prefix: Path, scratch: Path) -> None:
    for program in [*PROGRAMS, MEMORY_BOUND]:
        chosen = [variant for variant in VARIANTS
                  if re.search(Choices.only, f"{program.name} {variant.name}")
                  and (variant.shortening == 1 or program != MEMORY_BOUND)]
        if chosen:
            compare(prefix, program, chosen, scratch)
