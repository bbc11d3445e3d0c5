"""Records a generated program's values with the real runtime, and compares them with the truth.

To try other seeds, after scripts/test has made its build:

    PYTHONPATH=tests python3 -m watch.corpus 2 3 4
"""
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from support import ANALYZER, BUILDS, PREFIX, Workspace
from watch import signatures

MODES = {"default": [], "light": ["--light"]}
# Without a flag, cprof-cc chooses gcc's hooks before the prologue, and clang's after inlining.
HOOKS = ["", "-finstrument-functions"]
# clang cannot link std::string with -finstrument-functions.
CELLS = [(language, f"{build} {hooks}".strip())
         for language in ("c", "c++") for build in BUILDS for hooks in HOOKS
         if not (language == "c++" and "clang" in build and hooks)]


def build(work, source, how, *flags):
    compiler, *options = how.split()
    work.run(PREFIX / "bin" / ("cprof-c++" if source.suffix == ".cc" else "cprof-cc"), *options,
             *flags, source, "-o", "prog", CPROF_CC=compiler,
             CPROF_CXX={"gcc": "g++", "clang": "clang++"}[compiler])


def recorded_calls(work, mode):
    """By a function's own name, what the export says at the end of each of its calls."""
    work.run(PREFIX / "bin/cprof", "run", *MODES[mode], "--watch", "*f[0-9]*", "--", "./prog")
    text = work.run(ANALYZER, "--format", "chrome", "--keep-arguments", "trace.bin").stdout
    calls = defaultdict(list)
    for event in json.loads(text)["traceEvents"]:
        name = re.search(r"(?:^|::| )(f\d+)\b(?!::)", event["name"])
        if event["ph"] == "E" and name:
            calls[name[1]].append(event["args"])
    return calls


def verdict(shown, truth):
    if shown in (None, "?"):
        return "not shown" if truth == "?" else "unknown"
    is_address = truth is None and re.fullmatch(r"0x[0-9a-f]{9,}", shown)
    return "equal" if shown == truth or is_address else "wrong"


def compare(program, recorded):
    """The counts by ("argument" or "result", verdict), and the wrong values."""
    counts, wrong = Counter(), []
    for call in program.calls:
        assert recorded[call.name], f"{call.name} is not in the export"
        for seen in recorded[call.name]:
            shown = seen.get("arguments", {})
            pairs = [("argument", name, shown.get(name), truth)
                     for name, truth in call.arguments.items()]
            pairs += [("argument", name, text, "?") for name, text in shown.items()
                      if name not in call.arguments]
            if call.result or "result" in seen:
                pairs.append(("result", "result", seen.get("result"), call.result or "?"))
            for kind, name, text, truth in pairs:
                counts[kind, verdict(text, truth)] += 1
                if verdict(text, truth) == "wrong":
                    wrong.append((call.name, name, text, truth))
    return counts, wrong


def measure(work, seed, language, how, count=60):
    """What `compare` gives, by mode."""
    program = signatures.generate(seed, language, count)
    build(work, program.write(work.path), how, *signatures.FLAGS[language])
    return {mode: compare(program, recorded_calls(work, mode)) for mode in MODES}


def main(seeds):
    print("Equal / unknown / wrong")
    for language, how in CELLS:
        sums = defaultdict(Counter)
        for seed in seeds:
            with tempfile.TemporaryDirectory() as path:
                for mode, (counts, wrong) in measure(Workspace(Path(path)), seed, language,
                                                     how).items():
                    sums[mode] += counts
                    for each in wrong:
                        print("Seed", seed, mode, *each)
        for mode, counts in sums.items():
            print(f"{language:4}{how:34}{mode:8}", *(
                f"{kind}s {counts[kind, 'equal']}/{counts[kind, 'unknown']}/{counts[kind, 'wrong']}"
                for kind in ("argument", "result")), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
