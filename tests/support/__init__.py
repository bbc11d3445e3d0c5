"""Builds, runs and analyzes programs with the installed copy named by CPROF_TEST_PREFIX."""
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from support.needs import need_tools_of
from support.variants import check_settings

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
BUILD = Path(os.environ.get("CPROF_TEST_BUILD", ROOT / "build/test"))
PREFIX = Path(os.environ.get("CPROF_TEST_PREFIX", BUILD / "prefix"))
# The same analyzer under ASan and UBSan.
SANITIZED_ANALYZER = BUILD / "sanitized/bin/cprof-analyze"
ANALYZER = PREFIX / "bin/cprof-analyze"
SEARCH = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib"]
BUILDS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]
TIMEOUT = 120


def environment(**settings):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("CPROF_")}
    return clean | {name: str(value) for name, value in settings.items()}


def comparable(report):
    """Without what depends on the moment and the command line: the age, and the next report."""
    report = re.sub(r"\nNext, (.+\n)+  cprof report .*\n\Z", "", report)
    return re.sub(r"\A(Command   .*\n)Run[s ] {6}.*\n( {10}.*\n)*", r"\1", report)


class Profile:
    """The analyzer's JSON, indexed by function name."""

    def __init__(self, text):
        self.data = json.loads(text)
        self.functions = self.data["functions"]
        names = {function["id"]: function["name"] for function in self.functions}
        self.calls = Counter()
        self.edges = Counter()
        for function in self.functions:
            self.calls[function["name"]] += function["calls"]
        for edge in self.data["edges"]:
            self.edges[names.get(edge["caller"]), names[edge["callee"]]] += edge["calls"]

    def __getitem__(self, name):
        (function,) = [function for function in self.functions if function["name"] == name]
        return function

    def samplers(self):
        return {thread["sampler"] for thread in self.data["threads"]}

    def check_consistency(self):
        incoming = Counter()
        for edge in self.data["edges"]:
            incoming[edge["callee"]] += edge["calls"]
        assert self.data["total_ns"] == sum(function["self_ns"] for function in self.functions)
        for function in self.functions:
            assert incoming[function["id"]] == function["calls"], function
            assert 0 <= function["self_ns"] <= function["total_ns"], function
            assert 0 <= function["min_ns"] <= function["max_ns"], function


class Workspace:
    """A scratch directory to work in."""

    def __init__(self, path):
        self.path = path

    def run(self, *command, status=0, **settings):
        """Runs a command with `settings` in its environment. A status of None accepts any."""
        command = [str(word) for word in command]
        # A command that is to fail may be the very test of a missing tool.
        if status == 0 and "PATH" not in settings:
            need_tools_of(command, settings)
        done = subprocess.run(command, cwd=self.path, timeout=TIMEOUT,
                              env=environment(**settings), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="surrogateescape")
        assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stderr}"
        return done

    def record(self, *command, status=0, **settings):
        """Runs a profiled program, and checks that trace.bin was recorded with `settings`."""
        done = self.run(*command, status=status, **settings)
        check_settings(self.path / "trace.bin", settings)
        return done

    def build(self, source, *flags, build="gcc -O2", output="prog", link=("-lcprof",),
              hooks=("-finstrument-functions",)):
        """Compiles `source`, a path or the name of a file in tests/programs."""
        source = TESTS / "programs" / source
        compiler, *options = build.split()
        if source.suffix == ".cc":
            compiler = compiler.replace("clang", "clang++").replace("gcc", "g++")
        self.run(compiler, *options, "-g", "-pthread", *hooks, source, "-o", output, *flags,
                 *SEARCH, *link)
        return self.path / output

    def analyze(self, *arguments, status=0, whole=False, **settings):
        """Runs the sanitized analyzer, so that every test also checks its use of memory.

        A text report is made `comparable`, unless it is wanted `whole`. The screen is so tall that
        no row is left out for it, unless the test sets LINES.
        """
        done = self.run(SANITIZED_ANALYZER, *arguments, status=status,
                        ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99",
                        **{"LINES": 1000} | settings)
        done.stdout = done.stdout if whole else comparable(done.stdout)
        return done

    def profile(self, *arguments):
        profile = Profile(self.analyze("--format", "json", *(arguments or ["trace.bin"])).stdout)
        profile.check_consistency()
        return profile
