"""Programs as Debian installs them, with no hooks, beside perf at the same rate; and attaching.

Most of their functions have no names, so a function here is a range in a module's unwind tables.

Misplaced time is against another perf run in the same round, and much of it is chance in runs of
this length.

An ordinary user then attaches 50 times, for 200 ms each, to a process of 200 threads. Every trace
must have every thread. The process must see no signal, interrupted system call or wrong result, and
keep its mappings, descriptors and signal state.
"""
import os
import re
import shutil
import subprocess
import tempfile
from bisect import bisect_right
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import Callable, ContextManager, Sequence

from . import redis, shares
from .common import WORKLOADS, Choices, Outcome, Word, analyze, median_ratio, print_table, run

HZ = 2000  # as `cprof run` samples
PERF_STACK = 8192  # perf's default
ROOTS = re.compile(r" (__libc_start_main\w*|start_thread|_start|_dl_start\w*)$", re.M)
ATTACHES = 50
AS_USER: list[Word] = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

Load = Callable[[], ContextManager[list[Word]]]
PROGRAMS: dict[str, Load] = {
    "python3": lambda: nullcontext([WORKLOADS / "python_workload.py"]),
    "redis-server": lambda: redis.clients(100),
    "xz": lambda: nullcontext(["-c", os.path.realpath("/usr/bin/python3")]),
}


@dataclass
class Result:
    outcome: Outcome
    self_times: shares.Shares
    rooted: float
    size: int


@cache
def readelf(option: str, path: str) -> str:
    return subprocess.run(["readelf", "-W", "--debug-dump=no-follow-links", option, path],
                          capture_output=True, text=True).stdout


@cache
def function_starts(path: str) -> list[int]:
    return sorted(int(start, 16) for start in
                  re.findall(r" FDE .*pc=(\w+)\.\.", readelf("--debug-dump=frames", path)))


@cache
def plt_ranges(path: str) -> list[range]:
    return [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in
            re.findall(r" \.plt\S* +PROGBITS +(\w+) \w+ (\w+)", readelf("-S", path))]


def function_at(path: str, address: int) -> str:
    path = os.path.realpath(path)
    if any(address in plt for plt in plt_ranges(path)):
        return "PLT"
    return f"{path} {bisect_right(function_starts(path), address)}"


@cache
def load_shift(path: str) -> int:
    """What to add to an offset in the file's code, for its address."""
    offset, address = re.findall(r"LOAD +(\w+) (\w+) .* R E", readelf("-l", path))[0]
    return int(address, 16) - int(offset, 16)


def perf_self_times(where: Path) -> shares.Shares:
    script = run(["perf", "script", "-G", "--show-mmap-events", "-F", "ip,sym,dso"], where).stdout
    file_starts = {path: int(start, 16) - int(offset, 16) for start, offset, path in
                   re.findall(r"MMAP2.*\[(\w+)\(\w+\) @ (\w+) .*\]: r-xp (/.*)", script)}
    times: Counter[str] = Counter()
    for address, symbol, path in re.findall(r"^ +([0-9a-f]+) (.*) \((.*)\)$", script, re.M):
        times[function_at(path, int(address, 16) - file_starts[path] + load_shift(path))
              if path in file_starts else symbol if "kernel" in path else path] += 1
    return dict(times)


def read_perf(outcome: Outcome, where: Path) -> Result:
    stacks = run(["perf", "script", "--no-inline", "--max-stack", 1024, "-F", "ip,sym"],
                 where).stdout.strip().split("\n\n")
    return Result(outcome, perf_self_times(where),
                  sum(bool(ROOTS.search(stack)) for stack in stacks) / len(stacks),
                  (where / "perf.data").stat().st_size)


@cache
def symbol_addresses(path: str, build_id: str) -> dict[str, int]:
    debug_file = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    return {name: int(address, 16) for address, name in re.findall(
        r": (\w+) +\w+ I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)",
        readelf("-s", path) + readelf("-s", debug_file))}


def identify(symbol: str, module: dict[str, str] | None) -> str:
    """As perf_self_times does."""
    if not module or module["path"] == "[kernel]":
        return symbol
    if symbol.endswith("@plt"):
        return "PLT"
    path, (_, nameless, offset) = module["path"], symbol.partition("+0x")
    address = (int(offset, 16) if nameless
               else symbol_addresses(path, module["build_id"]).get(symbol))
    return function_at(path, address) if address and path.startswith("/") else path


def read_cprof(outcome: Outcome, prefix: Path, where: Path) -> Result:
    profile = analyze(prefix, where)
    modules = {module["name"]: module for module in profile["modules"]}
    times: Counter[str] = Counter()
    for one in profile["functions"]:
        times[identify(one["symbol"], modules.get(one["module"]))] += one["self_cpu_ns"]
    return Result(outcome, dict(times), profile["rooted_share"],
                  sum(file.stat().st_size for file in where.glob("trace.bin*")
                      if file.suffix != ".old"))


def compare(prefix: Path, name: str, where: Path) -> None:
    def measure(*launcher: Word) -> Outcome:
        with PROGRAMS[name]() as arguments:
            return run([*launcher, f"/usr/bin/{name}", *arguments], where)

    perf = shares.perf_record(HZ, PERF_STACK)
    plain, first, second, ours = [], [], [], []
    for _ in range(Choices.runs):
        plain.append(measure())
        first.append(read_perf(measure(*perf), where))
        ours.append(read_cprof(measure(prefix / "bin/cprof", "run", "--"), prefix, where))
        second.append(read_perf(measure(*perf), where))

    def row(title: str, results: Sequence[Result]) -> list[str]:
        slowdown = median_ratio((one.outcome.seconds for one in results),
                                (one.seconds for one in plain))
        misplaced = median(shares.misplaced(one.self_times, reference.self_times)
                           for one, reference in zip(results, first))
        return [title, f"{slowdown:.2f}x", f"{misplaced:.1%}",
                f"{median(one.rooted for one in results):.2%}",
                f"{median(one.size for one in results) / 1e6:.2f} MB"]

    print_table(f"{name}: {median(one.seconds for one in plain):.2f} s unprofiled",
                ["Profiler", "Slowdown", "Misplaced", "Reach root", "File"],
                [row("cprof run", ours), row("perf, a second run", second)])


def state_of(pid: int) -> object:
    status = Path(f"/proc/{pid}/status").read_text()
    return (re.findall(r"^(?:Sig[BIC]\w+|TracerPid|Threads|VmLck|VmPin):.*", status, re.M),
            Path(f"/proc/{pid}/maps").read_text(), sorted(os.listdir(f"/proc/{pid}/fd")))


def attach_many_times(prefix: Path, where: Path) -> None:
    as_user = AS_USER if os.geteuid() == 0 else []
    where.chmod(0o777)
    shutil.copy(prefix / "bin/cprof", where)
    run(["cc", "-O2", "-pthread", WORKLOADS / "watchful_threads.c", "-o", "watchful"], where)
    with subprocess.Popen([*map(str, as_user), "./watchful"], cwd=where, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        assert target.stdout and target.stdout.readline()
        before, changes, extras, whole = state_of(target.pid), 0, [], 0
        for _ in range(ATTACHES):
            extras.append(run([*as_user, "./cprof", "attach", target.pid, "--duration", "200ms"],
                              where).seconds - 0.2)
            changes += state_of(target.pid) != before
            profile = analyze(prefix, where)
            whole += profile["complete"] and len(profile["threads"]) == 200
        surprises = target.communicate()[0].strip()
    print_table(f"{ATTACHES} attaches by an ordinary user to a process of 200 threads",
                ["With all threads", "Signals, interruptions and wrong results",
                 "Changes in /proc", "Beginning and ending"],
                [[str(whole), surprises, str(changes), f"{median(extras) * 1e3:.0f} ms"]])


def main(prefix: Path, scratch: Path) -> None:
    for name in PROGRAMS:
        if re.search(Choices.only, name):
            compare(prefix, name, scratch)
    if re.search(Choices.only, "attach"):
        with tempfile.TemporaryDirectory() as directory:  # which another user can reach
            attach_many_times(prefix, Path(directory))
