"""What --watch costs: one call beside uftrace's, and Redis under load, with one slow command.

The integer arguments have too many values for a table, so ranges are kept too. Redis serves a
million commands on 127.0.0.1. Without a pipeline, the time goes to system calls and the client;
with one, to the server's own code.
"""
import socket
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Sequence

from . import programs, redis
from .common import WORKLOADS, Choices, Word, interleave, median_ratio, print_table, run

CALLS = 3_000_000
KINDS = {"numbers": "two integers", "text": "and a string constant",
         "heap": "and a string in the heap, with threads"}
COMMANDS = "set,get,incr,lpush,lpop"
REQUESTS = 200_000  # of each
PLANTED = ["eval", "for i = 1, 20000 do redis.sha1hex(tostring(i)) end", "0"]


def one_call(prefix: Path, scratch: Path) -> None:
    source = WORKLOADS / "watched_calls.c"
    run([prefix / "bin/cprof-cc", "-O2", "-pthread", source, "-o", "hooked"], scratch)
    run(["gcc", "-O2", "-g", "-pg", "-pthread", source, "-o", "pg"], scratch)
    watch: list[Word] = [prefix / "bin/cprof", "run", "--watch", "with_*"]
    variants: dict[str, list[Word]] = {
        "uftrace": ["uftrace", "record", "--no-libcall", "-A", "with_numbers@arg1/i32,arg2", "-A",
                    "with_text@arg1/i32,arg2,arg3/s", "-R", "with_.*@retval", "./pg"],
        "light": [*watch, "--light", "./hooked"], "default": [*watch, "./hooked"]}

    def cost(command: Sequence[Word], kind: str) -> float:
        return float(run([*command, kind, CALLS], scratch).stdout)

    rows = []
    for kind, label in KINDS.items():
        costs = interleave({name: partial(cost, command, kind)
                            for name, command in variants.items()}, 2 * Choices.runs - 1)
        rows.append([label, *(f"{median(costs[name]):.0f} ns, "
                              f"{median_ratio(costs[name], costs['uftrace']):.2f}x"
                              for name in variants)])
    print_table("One watched call, with its result", ["Arguments", *variants], rows)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def serve(command: Sequence[Word], where: Path, pipeline: int) -> float:
    """Returns the seconds that the load takes. The slow command comes in the middle of it."""
    port = str(free_port())
    address = ["-h", "127.0.0.1", "-p", port]
    seconds = 0.0

    def client(*words: str) -> bool:
        return subprocess.run([words[0], *address, *words[1:]], capture_output=True).returncode == 0

    def drive(_: int) -> None:
        nonlocal seconds
        deadline = time.monotonic() + 30
        while not client("redis-cli", "ping") and time.monotonic() < deadline:
            time.sleep(0.01)
        for half in range(2):
            start = time.perf_counter()
            client("redis-benchmark", "-q", "-n", str(REQUESTS // 2), "-t", COMMANDS, "-r", "10000",
                   "-P", str(pipeline))
            seconds += time.perf_counter() - start
            client("redis-cli", *(["shutdown", "nosave"] if half else PLANTED))

    run([*command, "--bind", "127.0.0.1", "--port", port, "--save", ""], where, meanwhile=drive)
    return seconds


def server(prefix: Path, scratch: Path) -> None:
    if (source := redis.find_source(scratch)) is None:
        print("\nredis is left out: `apt-get source redis` failed. See --redis-source.")
        return
    plain, hooked = (redis.build(source, *programs.compiler_for(prefix, kind, False),
                                 scratch / f"redis-{kind}") for kind in ("plain", "wrapper"))
    light: list[Word] = [prefix / "bin/cprof", "run", "--light"]
    variants: dict[str, list[Word]] = {"plain": [plain], "light": [*light, hooked],
                                       "light, watched": [*light, "--watch=processCommand", hooked]}
    rows = []
    for pipeline in (1, 32):
        times = interleave({name: partial(serve, command, scratch, pipeline)
                            for name, command in variants.items()}, Choices.runs)
        rows.append([str(pipeline), f"{median(times['plain']):.2f} s",
                     *(f"{median_ratio(times[name], times['plain']):.2f}x"
                       for name in list(variants)[1:])])
    print_table("Redis, a million commands", ["Pipeline", *variants], rows)
    print("\n" + run([prefix / "bin/cprof-analyze", "trace.bin", "--view=slowest", "--limit=1",
                      "--function=processCommand"], scratch).stdout)


def main(prefix: Path, scratch: Path) -> None:
    if Choices.only in "calls":
        one_call(prefix, scratch)
    if Choices.only in "redis":
        server(prefix, scratch)
