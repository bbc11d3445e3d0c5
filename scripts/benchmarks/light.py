"""Light mode against its targets, beside perf with call graphs and gprof.

Redis is driven over a Unix socket. The clang variant is compared with a plain clang build. The
reference for misplaced time is a perf run in each round, at 10,000 samples a second. perf cannot
see a function that has jumped into a library, so that figure leaves out light mode's too, and
`[unsampled]`. What is not chance mostly moves between a short function and its caller.

The hash table and redis do another mix of work in a longer run, so they have no misplaced time for
it. Each pair's count should equal that of CPROF_TIME=none, except in duktape and redis, whose calls
vary from run to run.
"""
import os
import re
import time
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable, ContextManager, Mapping, Sequence

from . import programs, redis, shares
from .common import Choices, Outcome, Word, analyze, interleave, median_ratio, print_table, run
from .programs import Program

REDIS = Program("redis", 60, [])
LIGHT_HZ = 2000  # as `cprof run --light` samples
LONGER = 10
FUNCTIONS = 50_000

Pairs = Counter[tuple[str | None, str]]


@dataclass
class Variant:
    name: str
    build: str
    base: str = "plain"  # the build that it is compared with
    launcher: list[Word] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def is_cprof(self) -> bool:
        return self.build.endswith("wrapper")


@dataclass
class Result:
    outcome: Outcome
    self_times: shares.Shares = field(default_factory=dict)
    size: int = 0
    reported_seconds: float = 0
    rooted: float = 0
    sampler_bytes: int = 0


def variants_for(prefix: Path) -> list[Variant]:
    outside: list[Word] = [prefix / "bin/cprof", "run", "--light", "--"]
    return [Variant("light", "wrapper", launcher=outside),
            Variant("light, timer", "wrapper", settings={"CPROF_TIME": "light"}),
            Variant("light, clang", "clang-wrapper", "clang", outside),
            Variant("perf, call graphs", "plain", launcher=shares.perf_record(LIGHT_HZ, 8192)),
            Variant("gprof", "gprof")]


def peak_of_samplers_memory(pid: int) -> int:
    """Follows `cprof run` to its end. The sampler is a child of it."""
    def status(process: object) -> str:
        with suppress(OSError):
            return Path(f"/proc/{process}/status").read_text()
        return ""

    pattern = rf"cprof-sampler.*PPid:\s*{pid}\s.*VmHWM:\s*(\d+)"
    sampler, peak = "", 0
    while "VmHWM" in status(pid):
        for process in [sampler] if sampler else os.listdir("/proc"):
            if found := re.search(pattern, status(process), re.S):
                sampler, peak = process, int(found[1]) * 1024
        time.sleep(0.02)
    return peak


class Subject:
    """A program in all its builds."""

    def __init__(self, prefix: Path, program: Program, binaries: Mapping[str, Path]):
        self.prefix, self.program, self.binaries = prefix, program, binaries

    def run(self, variant: Variant, rounds: int,
            meanwhile: Callable[[int], None] | None = None) -> Outcome:
        binary = self.binaries[variant.build]
        load: ContextManager[list[Word]] = nullcontext([rounds])
        if self.program is REDIS:
            load = redis.clients(rounds)
        with load as arguments:
            return run([*variant.launcher, binary, *arguments], binary.parent, variant.settings,
                       meanwhile)

    def measure(self, variant: Variant, rounds: int, watches_memory: bool = False) -> Result:
        peaks: list[int] = []
        watch = (lambda pid: peaks.append(peak_of_samplers_memory(pid))) if watches_memory else None
        result = Result(self.run(variant, rounds, watch), sampler_bytes=sum(peaks))
        binary = self.binaries[variant.build]
        if variant.is_cprof:
            profile = analyze(self.prefix, binary.parent)
            result.size = programs.size_of(binary.parent / "trace.bin")
            result.self_times = shares.from_light(self.prefix, binary, profile["functions"])
            result.reported_seconds = sum(one["self_cpu_ns"] for one in profile["functions"]) / 1e9
            result.rooted = profile["rooted_share"]
        elif variant.build == "gprof":
            report = run(["gprof", "-bp", "--no-demangle", binary], binary.parent).stdout
            result.self_times = shares.from_gprof(report)
        else:
            result.size = programs.size_of(binary.parent / "perf.data")
            result.self_times = shares.from_perf_data(binary)[0]
        return result

    def reference(self, base: str) -> shares.Shares:
        self.run(Variant("", base, launcher=shares.perf_record()), self.program.rounds)
        return shares.from_perf_data(self.binaries[base])[0]

    def pairs(self, variant: Variant) -> Pairs:
        """Calls of the functions that have hooks. A caller that has none is None."""
        self.run(variant, max(self.program.rounds // LONGER, 1))
        profile = analyze(self.prefix, self.binaries[variant.build].parent)
        hooked = {one["id"]: one["symbol"] for one in profile["functions"] if one["counted"]}
        pairs: Pairs = Counter()
        for edge in profile["edges"]:
            if edge["callee"] in hooked:
                pairs[hooked.get(edge["caller"]), hooked[edge["callee"]]] += edge["calls"]
        return +pairs

    def judge_pairs(self, variant: Variant) -> str:
        """For a callback, `none` names the nearest caller with hooks, and light mode does not."""
        counting = Variant("", variant.build, settings={"CPROF_TIME": "none"})
        if (wanted := self.pairs(counting)) != self.pairs(counting):
            return "calls vary"
        found = self.pairs(variant)
        for caller, callee in [pair for pair in wanted if pair[0] is not None]:
            lack = wanted[caller, callee] - found[caller, callee]
            if (None, callee) in found and lack > 0:
                wanted[caller, callee] -= lack
                wanted[None, callee] += lack
        differing = len((wanted - found) + (found - wanted))
        return f"{differing} of {len(+wanted)} differ" if differing else f"all {len(found)} equal"


def build_all(prefix: Path, program: Program, variants: Sequence[Variant],
              scratch: Path) -> Subject | None:
    kinds = {kind for variant in variants for kind in (variant.build, variant.base)}
    if program is not REDIS:
        return Subject(prefix, program,
                       {kind: programs.build(prefix, program, kind, scratch) for kind in kinds})
    if (source := redis.find_source(scratch)) is None:
        print("\nredis is left out: `apt-get source redis` failed. See --redis-source.")
        return None
    return Subject(prefix, program, {
        kind: redis.build(source, *programs.compiler_for(prefix, kind, False),
                          scratch / f"redis-{kind}") for kind in kinds})


def median_misplaced(profiles: Sequence[shares.Shares], references: Sequence[shares.Shares]) -> str:
    return f"{median(map(shares.misplaced, profiles, references)):.1%}"


def cost_row(variant: Variant, results: Sequence[Result], plain: Sequence[Outcome],
             references: Sequence[shares.Shares]) -> list[str]:
    outcomes, cpu = [result.outcome for result in results], [one.cpu_seconds for one in plain]
    slowdown = median_ratio((one.seconds for one in outcomes), (one.seconds for one in plain))
    row = [variant.name, f"{slowdown:.2f}x",
           f"{median_ratio((one.cpu_seconds for one in outcomes), cpu):.2f}x",
           median_misplaced([one.self_times for one in results], references)]
    if not variant.is_cprof:
        return [*row, "", ""]
    return [*row, f"{median_ratio((one.reported_seconds for one in results), cpu):.2f}x",
            f"{median(one.rooted for one in results):.2%}"]


def growth_row(subject: Subject, variant: Variant, short: Sequence[Result],
               references: Sequence[shares.Shares]) -> list[str]:
    rounds, size = subject.program.rounds, median(one.size for one in short)
    long = subject.measure(variant, rounds * LONGER, watches_memory=True)
    memory = ""
    if variant.launcher:
        before = subject.measure(variant, rounds, watches_memory=True).sampler_bytes
        memory = f"{before / 1e6:.1f} to {long.sampler_bytes / 1e6:.1f} MB"
    return [variant.name, f"{long.outcome.seconds:.1f} s",
            f"{size / 1e3:.0f} to {long.size / 1e3:.0f} kB, {long.size / size:.2f}x", memory,
            # With more rounds these two spend less of their time filling their tables.
            "" if subject.program in (programs.MEMORY_BOUND, REDIS)
            else median_misplaced([long.self_times] * len(references), references)]


def compare(subject: Subject, variants: Sequence[Variant]) -> None:
    program = subject.program
    plain: dict[str, list[Outcome]] = {variant.base: [] for variant in variants}
    references: dict[str, list[shares.Shares]] = {base: [] for base in plain}
    results: dict[str, list[Result]] = {variant.name: [] for variant in variants}
    for _ in range(Choices.runs):
        for base, outcomes in plain.items():
            references[base].append(subject.reference(base))
            outcomes.append(subject.run(Variant("", base), program.rounds))
        for variant in variants:
            results[variant.name].append(result := subject.measure(variant, program.rounds))
            if program is not REDIS and result.outcome.stdout != plain[variant.base][0].stdout:
                raise SystemExit(f"{program.name} gave another result under {variant.name}")
    first = next(iter(plain))
    noise = median_misplaced([*references[first][1:], subject.reference(first)], references[first])
    print_table(
        f"{program.name}: {median(one.seconds for one in plain[first]):.2f} s unprofiled",
        ["Variant", "Slowdown", "CPU used", "Misplaced", "CPU reported", "Reach root", "Pairs"],
        [["perf, a second run", "", "", noise, "", "", ""]] +
        [[*cost_row(variant, results[variant.name], plain[variant.base], references[variant.base]),
          subject.judge_pairs(variant) if variant.is_cprof else ""] for variant in variants])
    print_table(f"{program.name}, with {LONGER} times the rounds",
                ["Variant", "Time", "Trace", "Sampler's memory", "Misplaced"],
                (growth_row(subject, variant, results[variant.name], references[variant.base])
                 for variant in variants if variant.build == "wrapper"))


def many_functions(scratch: Path) -> Program:
    """Each function calls an earlier one, and a run makes a few dozen calls."""
    if not (source := scratch / "many_functions.c").exists():
        lines = ["volatile int sink;", "void f0(void) { sink++; }"]
        lines += [f"void f{n}(void) {{ f{n // 2}(); sink += {n}; }}"
                  for n in range(1, FUNCTIONS)]
        lines += [f"int main(void) {{ f{FUNCTIONS - 1}(); f{FUNCTIONS // 3}(); }}"]
        source.write_text("\n".join(lines) + "\n")
    return Program("functions", 1, [source], optimization="-O0")  # -O2 takes minutes


def start_up(subject: Subject, variants: Sequence[Variant]) -> None:
    def seconds(variant: Variant) -> float:
        return subject.run(variant, 1).seconds

    bases = [Variant(base, base) for base in {variant.base for variant in variants}]
    times = interleave({one.name: partial(seconds, one) for one in [*bases, *variants]},
                       Choices.runs)
    print_table(f"A binary of {FUNCTIONS:,} functions", ["Variant", "Start and end, over plain"], (
        [one.name, f"{(median(times[one.name]) - median(times[one.base])) * 1e3:.1f} ms"]
        for one in variants))


def main(prefix: Path, scratch: Path) -> None:
    many = many_functions(scratch)
    for program in [*programs.PROGRAMS, programs.MEMORY_BOUND, REDIS, many]:
        chosen = [variant for variant in variants_for(prefix)
                  if re.search(Choices.only, f"{program.name} {variant.name}")]
        if chosen and (subject := build_all(prefix, program, chosen, scratch)):
            (start_up if program is many else compare)(subject, chosen)
