"""Each profiler's self time by function, in a form that can be compared.

Functions go by their demangled names without parameters or template arguments, the most that all
the tools agree on. Time in a system library or in the PLT belongs to the nearest function of the
program.
"""
import json
import re
import struct
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from .common import Word, run

Shares = dict[str, float]
SAMPLE_HZ = 10_000


@cache
def plain_name(name: str) -> str:
    name = re.sub(r"\[abi:\w+\]| \[clone .*|\.\w+(\.\d+)*$", "", name)
    name = re.sub(r"operator ?(\(\)|[^\w\s(]+|new|delete)(\[\])?", "operator", name)
    name = name.replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}", "", name)) != name:
        name = shorter
    words = re.sub(r" (const|&+)\b", "", name).split()
    return words[-1] if words else name


def by_name(symbols: Shares) -> Shares:
    """From weights by linker symbol."""
    listed = "\n".join(symbol.split(".")[0] for symbol in symbols)
    names = subprocess.run(["c++filt"], input=listed, capture_output=True, text=True, check=True)
    shares: Shares = {}
    for name, weight in zip(map(plain_name, names.stdout.splitlines()), symbols.values()):
        shares[name] = shares.get(name, 0) + weight
    return shares


def misplaced(left: Shares, right: Shares) -> float:
    left_sum, right_sum = sum(left.values()), sum(right.values())
    return sum(abs(left.get(name, 0) / left_sum - right.get(name, 0) / right_sum)
               for name in {*left, *right}) / 2


def perf_record(hz: int = SAMPLE_HZ, stack_size: int = 2048) -> list[Word]:
    """Goes before a program. Without the last two options, perf takes a second to end."""
    return ["perf", "record", "-q", "-e", "cpu-clock", "-F", hz, "--call-graph",
            f"dwarf,{stack_size}", "--no-buildid", "--no-bpf-event"]


def from_perf(program: Path, rounds: int) -> tuple[Shares, Shares]:
    run([*perf_record(), program, rounds], program.parent)
    return from_perf_data(program)


def plt_addresses(program: Path) -> set[int]:
    """They have no symbols, so the symbolizer would name them after the function before them."""
    sections = run(["readelf", "-SW", program], program.parent).stdout
    return {int(start, 16) + offset
            for start, size in re.findall(r" \.plt\S* +PROGBITS +(\w+) \w+ (\w+)", sections)
            for offset in range(int(size, 16))}


def from_perf_data(program: Path) -> tuple[Shares, Shares]:
    """Shares by machine function, and by innermost inlined function."""
    where = program.parent
    script = run(["perf", "script", "--no-inline", "--max-stack", 24, "-F", "ip,dso"], where).stdout
    in_program = re.compile(rf"(\w+) \({re.escape(str(program))}\)")
    plt = plt_addresses(program)
    stacks = ([address for address in in_program.findall(sample) if int(address, 16) not in plt]
              for sample in script.split("\n\n"))
    addresses = Counter(stack[0] for stack in stacks if stack)
    chains = subprocess.run(["llvm-symbolizer", "--no-demangle", f"--obj={program}"], text=True,
                            input="".join(f"0x{address}\n" for address in addresses),
                            capture_output=True, check=True).stdout.split("\n\n")
    machine: Shares = {}
    inlined: Shares = {}
    for chain, count in zip(chains, addresses.values()):
        lines = chain.splitlines()
        machine[lines[-2]] = machine.get(lines[-2], 0) + count
        inlined[lines[0]] = inlined.get(lines[0], 0) + count
    return by_name(machine), by_name(inlined)


def from_cprof(prefix: Path, program: Path) -> Shares:
    report = run([prefix / "bin/cprof-analyze", "--format", "json", "--module", program.name,
                  "--hide", r"@plt$|^\[", "trace.bin"], program.parent)
    shares: Shares = {}
    for function in json.loads(report.stdout)["functions"]:
        symbol = function["symbol"]
        shares[symbol] = shares.get(symbol, 0) + function["self_cpu_ns"]
    return by_name(shares)


@cache
def transfers(program: Path) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """The callers and callees that only a jump joins; and those that only the PLT does."""
    listing = run(["objdump", "-dC", "--no-show-raw-insn", program], program.parent).stdout
    kinds: dict[tuple[str, str], set[tuple[bool, bool]]] = {}
    caller = ""
    for function, opcode, callee, plt in re.findall(
            r"^\w+ <(.*)>:$|\t(call|j\w+) +\w+ <(?!.*\+0x)(.*?)(@plt)?>$", listing, re.M):
        caller = plain_name(function) if function else caller
        if callee:
            kinds.setdefault((caller, plain_name(callee)), set()).add((opcode != "call", bool(plt)))
    return ({pair for pair, found in kinds.items() if all(jumps for jumps, _ in found)},
            {pair for pair, found in kinds.items() if all(is_far for _, is_far in found)})


def from_light(prefix: Path, program: Path, functions: list[dict[str, Any]]) -> Shares:
    """`functions` are the JSON's. Light mode restores a function that has jumped into a library,
    which perf cannot see, so that function's caller gets the library's time here."""
    # A frame is a name or a label. perf knows a wrapper, such as a thread's, by its signature.
    linked = {one[key]: one["signature"] for one in functions for key in ("name", "label")}
    own = {one[key] for one in functions for key in ("name", "label")
           if one["module"] == program.name and not re.search(r"@plt$|^\[", one["name"])}
    own_plain = set(map(plain_name, own))

    def is_own(frame: str) -> bool:
        """In a stack, an overload's label has the template arguments that the JSON's lacks."""
        return frame in own if frame in linked else plain_name(frame) in own_plain

    report = run([prefix / "bin/cprof-analyze", "--format", "folded", "--metric", "cpu",
                  "trace.bin"], program.parent)
    jumps, library_calls = transfers(program)
    shares: Shares = {}
    for path, ns in (line.rsplit(" ", 1) for line in report.stdout.splitlines()):
        frames = ["", *path.split(";")]
        names = [plain_name(linked.get(frame, frame).removesuffix("@plt")) for frame in frames]
        depth = max((depth for depth, frame in enumerate(frames) if is_own(frame) and
                     (names[depth - 1], names[depth]) not in library_calls), default=0)
        while depth > 1 and tuple(names[depth:depth + 2]) in jumps:
            depth -= 1
        if depth > 0:
            shares[names[depth]] = shares.get(names[depth], 0) + int(ns)
    return shares


def from_gprof(report: str) -> Shares:
    rows = [line.split() for line in report.splitlines()]
    return by_name({row[-1]: float(row[2]) for row in rows if row and row[0][0].isdigit()})


def from_uftrace(report: str) -> Shares:
    units = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0}
    rows = [line.split() for line in report.splitlines()]
    return by_name({row[2]: float(row[0]) * units[row[1]] for row in rows
                    if len(row) == 3 and row[1] in units})


def from_xray(log: Path, program: Path) -> Shares:
    """llvm-xray reports no self times, so they are summed from the log's 32-byte records."""
    listing = run(["llvm-xray", "extract", "--symbolize", program], program.parent).stdout
    names = dict(re.findall(r"id: (\d+),.*function-name: '?(.*?)'?, version", listing))
    stacks: dict[int, list[int]] = {}
    last: dict[int, int] = {}
    ticks: Counter[int] = Counter()
    for kind, function, now, thread in struct.iter_unpack("<3xBiQI12x", log.read_bytes()[32:]):
        stack = stacks.setdefault(thread, [])
        if stack:
            ticks[stack[-1]] += now - last[thread]
        last[thread] = now
        if kind == 0:
            stack.append(function)
        elif function in stack:
            while stack.pop() != function:
                pass
    shares: Shares = {}
    for function, weight in ticks.items():
        name = plain_name(names.get(str(function), "?"))
        shares[name] = shares.get(name, 0) + weight
    return shares
