"""What counting lines costs beside gcov, and how far the two agree on which lines ran."""
import json
import re
from functools import partial
from pathlib import Path

from .common import Choices, Word, interleave, median_ratio, print_table, run
from .programs import PROGRAMS, Program

Lines = dict[tuple[str, int], int]
# Of the rounds that take a second when optimised.
SHORTENING = {"-O0": 40, "-O2": 8}


def build(prefix: Path, program: Program, level: str, kind: str, scratch: Path) -> Path:
    """Objects are kept, as they take minutes; linking again picks up a new cprof."""
    where = scratch / f"{program.name}{level}-{kind}"
    where.mkdir(exist_ok=True)
    gcc = "g++" if program.sources[0].suffix == ".cc" else "gcc"
    compilers: dict[str, list[Word]] = {"plain": [gcc], "gcov": [gcc, "--coverage"],
                                        "cprof": [prefix / "bin/cprof-cc", "--coverage-lines"]}
    compiler, settings = compilers[kind], {"CPROF_CC": gcc}
    objects = {where / f"{source.stem}.o": source for source in program.sources}
    for built, source in objects.items():
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            run([*compiler, level, "-g", "-c", source, "-o", built], where, settings)
    run([*compiler, *objects, "-o", "prog", "-pthread", "-lm"], where, settings)
    return where


def from_gcov(where: Path) -> Lines:
    lines: Lines = {}
    for data in where.glob("*.gcda"):
        for file in json.loads(run(["gcov", "--json-format", "-t", data], where).stdout)["files"]:
            for line in file["lines"]:
                key = Path(file["file"]).name, line["line_number"]
                lines[key] = lines.get(key, 0) + line["count"]
    return lines


def from_lcov(text: str) -> Lines:
    return {(Path(record.split("\n")[0]).name, int(line)): int(count)
            for record in text.split("\nSF:")[1:]
            for line, count in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)}


def measure(prefix: Path, program: Program, level: str, scratch: Path) -> list[str]:
    places = {kind: build(prefix, program, level, kind, scratch)
              for kind in ("plain", "gcov", "cprof")}

    def seconds(kind: str) -> float:
        for old in (*places[kind].glob("*.gcda"), *places[kind].glob("trace.bin*")):
            old.unlink()
        return run(["./prog", max(program.rounds // SHORTENING[level], 1)], places[kind],
                   {"CPROF_TIME": "none"}).seconds

    times = interleave({kind: partial(seconds, kind) for kind in places}, Choices.runs)
    report = run([prefix / "bin/cprof-analyze", "--format", "lcov", "trace.bin"], places["cprof"])
    ours, theirs = from_lcov(report.stdout), from_gcov(places["gcov"])
    both = ours.keys() & theirs.keys()
    return [f"{program.name} {level}",
            *(f"{median_ratio(times[kind], times['plain']):.2f}" for kind in ("gcov", "cprof")),
            f"{(places['cprof'] / 'trace.bin').stat().st_size / 1024:,.0f} KiB",
            f"{report.seconds:.2f} s", f"{len(theirs):,}", f"{len(both) / len(theirs):.1%}",
            f"{sum((ours[line] > 0) == (theirs[line] > 0) for line in both) / len(both):.2%}",
            f"{sum(ours[line] == theirs[line] for line in both) / len(both):.1%}"]


def main(prefix: Path, scratch: Path) -> None:
    print_table("Counting lines, with CPROF_TIME=none",
                ["Program", "gcov, x plain", "cprof, x plain", "Trace", "Analysis", "gcov's lines",
                 "Listed", "Agree on ran", "Same count"],
                (measure(prefix, program, level, scratch)
                 for program in PROGRAMS for level in SHORTENING
                 if re.search(Choices.only, f"{program.name} {level}")))
