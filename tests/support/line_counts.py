"""Builds programs that count their lines, and reads what cprof and gcov say of them."""
import math
import re
from pathlib import Path

from support import PREFIX, TESTS

PROGRAMS = TESTS / "programs/coverage"


def compiler_for(source, build):
    compiler, *options = build.split()
    if Path(source).suffix == ".cc":
        compiler = compiler.replace("clang", "clang++").replace("gcc", "g++")
    return compiler, options


def build_counting(work, source, *flags, build="gcc -O0", output="prog"):
    compiler, options = compiler_for(source, build)
    done = work.run(PREFIX / "bin/cprof-cc", "--coverage-lines", *options, "-pthread",
                    PROGRAMS / source, "-o", output, *flags, CPROF_CC=compiler)
    assert done.stderr == ""


class Record:
    """One file of an lcov tracefile, whose totals must agree with its rows."""

    def __init__(self, text):
        def rows(key):
            return [row.split(",") for row in re.findall(rf"^{key}:(.*)$", text, re.M)]

        self.path = Path(re.search(r"^SF:(.*)$", text, re.M)[1])
        self.lines = {int(line): int(count) for line, count in rows("DA")}
        self.functions = {name: int(count) for count, name in rows("FNDA")}
        self.starts = {name: int(line) for line, name in rows("FN")}
        assert [name for _, name in rows("FN")] == list(self.functions)
        for found, hit, counts in (("LF", "LH", self.lines), ("FNF", "FNH", self.functions)):
            assert rows(found) == [[str(len(counts))]]
            assert rows(hit) == [[str(sum(count > 0 for count in counts.values()))]]
        self.check_reach()

    def check_reach(self, passed_over=()):
        """The rule of lcov 2.3, to which the functions on a line are one that reaches to the next.

        It must hold a line, and must have run just if one of its lines has.
        """
        starts = sorted({line for name, line in self.starts.items() if name not in passed_over})
        have_run = {line for name, line in self.starts.items() if self.functions[name]}
        for start, end in zip(starts, [*starts[1:], math.inf]):
            counts = [count for line, count in self.lines.items() if start <= line < end]
            assert counts and any(counts) == (start in have_run), f"{self.path}:{start}"

    def __getitem__(self, word):
        """The count of the line whose comment ends with `word`; None if it is not listed."""
        (number,) = [number for number, line in enumerate(self.path.read_text().splitlines(), 1)
                     if "//" in line and line.split()[-1] == word and line[0] != "/"]
        return self.lines.get(number)


def lcov(work, *arguments):
    """The records by file name, and the warnings."""
    done = work.analyze("--format", "lcov", *(arguments or ["trace.bin"]))
    records = map(Record, done.stdout.split("end_of_record\n")[:-1])
    return {record.path.name: record for record in records}, " ".join(done.stderr.split())


def stated_counts(source):
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    counts = {number: int(found[1]) for number, line in lines
              if (found := re.search(r"// runs (\d+)$", line))}
    assert counts
    return counts


def gcov_counts(work, source, build):
    """From the compiler's own coverage. Also gives the program's output."""
    compiler, options = compiler_for(source, build)
    work.run(compiler, *options, "--coverage", "-c", PROGRAMS / source, "-o", "peer.o")
    work.run(compiler, "--coverage", "peer.o", "-o", "peer")
    output = work.run("./peer").stdout
    tool = ["llvm-cov", "gcov"] if "clang" in compiler else ["gcov"]
    counts = {}
    # A template's instances follow its own lines, which hold their sums.
    for count, number in re.findall(r"^ *([\d#=]+)\*?: *(\d+):",
                                    work.run(*tool, "-t", "peer.o").stdout, re.M):
        counts.setdefault(int(number), int(count) if count.isdigit() else 0)
    return counts, output
