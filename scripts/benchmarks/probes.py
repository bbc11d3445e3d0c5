"""What --heap and --locks cost: for each operation, on real programs, and beside their peers.

strdup stands for a library without hooks that allocates, whose frames must be unwound. The throw is
caught in its own function, as one that leaves a call with hooks takes the slow path. heaptrack and
valgrind run the plain build.
"""
import re
from functools import partial
from pathlib import Path
from statistics import median
from typing import Sequence

from . import programs
from .common import WORKLOADS, Choices, Word, analyze, interleave, median_ratio, print_table, run

VALGRIND: list[Word] = ["valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no",
                        "--undef-value-errors=no"]
HEAPTRACK: list[Word] = ["heaptrack", "-o", "heaptrack"]
OPERATIONS = [("malloc and free", "--heap", "allocate", 1000000, 1),
              ("malloc and free, two threads", "--heap", "allocate", 1000000, 2),
              ("strdup and free", "--heap", "copy", 1000000, 1),
              ("A free mutex", "--locks", "lock", 10000000, 1),
              ("One mutex, two threads", "--locks", "lock", 2000000, 2),
              ("A throw", "--locks", "throw", 100000, 1)]
# Of the rounds that take a second unprofiled, for heaptrack's sake.
SHORTENING = 4
# With no display, heaptrack's viewer cannot open and keep it waiting.
SETTINGS = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}


def seconds(command: Sequence[Word], where: Path) -> float:
    return run(command, where, SETTINGS).seconds


def operations(cprof: list[Word], scratch: Path) -> None:
    def cost(launcher: list[Word], job: str, count: int, threads: int) -> float:
        whole, start_up = (seconds([*launcher, job, times, threads], scratch)
                           for times in (count, 0))
        return (whole - start_up) / count * 1e9

    rows = []
    for name, option, job, count, threads in OPERATIONS:
        launchers: dict[str, list[Word]] = {"plain": ["./plain"],
                                            "cprof": [*cprof, option, "./wrapper"],
                                            "no hooks": [*cprof, option, "./plain"]}
        if option == "--heap":
            launchers["heaptrack"] = [*HEAPTRACK, "./plain"]
        costs = interleave({variant: partial(cost, launcher, job, count, threads)
                            for variant, launcher in launchers.items()}, Choices.runs)
        rows.append([name, *(f"{median(costs[variant]):.0f}" if variant in costs else ""
                             for variant in ("plain", "cprof", "no hooks", "heaptrack"))])
    print_table("Nanoseconds for one operation",
                ["Operation", "Plain", "With hooks", "Without hooks", "heaptrack"], rows)


def scan(cprof: list[Word], scratch: Path) -> None:
    rows = []
    for count in (500000, 5000000):
        program: list[Word] = ["./wrapper", "keep", count, 1]
        commands = {"no probe": [*cprof, *program],
                    "no scan": ["env", "CPROF_NO_LEAK_SCAN=1", *cprof, "--heap", *program],
                    "scan": [*cprof, "--heap", *program]}
        times = interleave({name: partial(seconds, command, scratch)
                            for name, command in commands.items()}, Choices.runs)
        for name, command in commands.items():
            # A child of this process would start with this one's peak memory.
            run(["time", "-f", "%M", "-o", "peak", *command], scratch)
            rows.append([f"{count:,}", name, f"{median(times[name]):.2f} s",
                         f"{int((scratch / 'peak').read_text()) / 1024:.0f} MiB"])
    print_table("Blocks of 32 bytes, live at exit", ["Blocks", "Variant", "Time", "Memory"], rows)


def real_program(prefix: Path, cprof: list[Word], program: programs.Program,
                 scratch: Path) -> list[str]:
    def built(kind: str) -> list[Word]:
        return [programs.build(prefix, program, kind, scratch), program.rounds // SHORTENING]

    plain, wrapper = built("plain"), built("wrapper")
    commands: dict[str, Sequence[Word]] = {
        "plain": plain, "cprof": [*cprof, *wrapper], "locks": [*cprof, "--locks", *wrapper],
        "heap": [*cprof, "--heap", *wrapper],
        "untimed": [*cprof, "--heap", "--time=none", *wrapper], "heaptrack": [*HEAPTRACK, *plain]}
    times = interleave({name: partial(seconds, command, scratch)
                        for name, command in commands.items()}, Choices.runs)
    return [program.name, f"{analyze(prefix, scratch)['alloc_count']:,}",
            *(f"{median_ratio(times[name], times['plain']):.2f}x" for name in list(commands)[1:])]


def without_hooks(prefix: Path, cprof: list[Word], name: str, plain: list[Word],
                  scratch: Path) -> list[str]:
    commands: dict[str, Sequence[Word]] = {
        "plain": plain, "locks": [*cprof, "--locks", *plain], "heap": [*cprof, "--heap", *plain],
        "heaptrack": [*HEAPTRACK, *plain]}
    times = interleave({variant: partial(seconds, command, scratch)
                        for variant, command in commands.items()}, Choices.runs)
    profile = analyze(prefix, scratch)
    slowdown = seconds([*VALGRIND, *plain], scratch) / median(times["plain"])
    blocks, size = re.findall(r"([\d,]+) allocs, .* ([\d,]+) bytes allocated",
                              (scratch / "stderr").read_text())[0]
    return [name,
            *(f"{median_ratio(times[each], times['plain']):.2f}x" for each in list(times)[1:]),
            f"{slowdown:.0f}x", f"{profile['alloc_count']:,}", blocks,
            f"{profile['alloc_bytes']:,}", size]


def many_processes(prefix: Path, cprof: list[Word], scratch: Path) -> None:
    script: list[Word] = ["sh", "-c", "for i in $(seq 2000); do basename a/b; done"]
    commands = {"plain": script, "heap": [*cprof, "--heap", "-o", "many/trace.bin", *script]}
    (scratch / "many").mkdir(exist_ok=True)
    times = interleave({name: partial(seconds, command, scratch)
                        for name, command in commands.items()}, Choices.runs)
    report = run([prefix / "bin/cprof-analyze", "many/trace.bin"], scratch)
    print_table("A script that starts 2,000 small processes",
                ["Plain", "--heap", "Traces", "Report"],
                [[*(f"{median(values):.2f} s" for values in times.values()),
                  f"{programs.size_of(scratch / 'many') / 2 ** 20:.0f} MiB",
                  f"{report.seconds:.2f} s"]])


def main(prefix: Path, scratch: Path) -> None:
    cprof: list[Word] = [prefix / "bin/cprof", "run"]
    common: list[Word] = ["-O2", "-g", "-pthread", WORKLOADS / "probed_calls.cc", "-o"]
    run(["g++", *common, "plain"], scratch)
    run([prefix / "bin/cprof-c++", *common, "wrapper"], scratch, {"CPROF_CXX": "g++"})
    operations(cprof, scratch)
    scan(cprof, scratch)
    print_table("Slowdown of a cprof-cc build, and of a plain one under heaptrack",
                ["Program", "Allocations", "No probe", "--locks", "--heap", "--heap --time none",
                 "heaptrack"],
                (real_program(prefix, cprof, program, scratch) for program in programs.PROGRAMS
                 if re.search(Choices.only, program.name)))
    plain: dict[str, list[Word]] = {
        program.name: [programs.build(prefix, program, "plain", scratch),
                       program.rounds // SHORTENING]
        for program in programs.PROGRAMS if re.search(Choices.only, program.name)}
    plain["python3"] = ["/usr/bin/python3", WORKLOADS / "allocating.py"]
    print_table("Programs without hooks: slowdown, and totals beside valgrind's",
                ["Program", "--locks", "--heap", "heaptrack", "valgrind", "Blocks", "valgrind's",
                 "Bytes", "valgrind's"],
                (without_hooks(prefix, cprof, name, command, scratch)
                 for name, command in plain.items()))
    many_processes(prefix, cprof, scratch)
