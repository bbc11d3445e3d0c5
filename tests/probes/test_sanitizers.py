"""A sanitizer says the same under --heap and --locks as without them."""
import subprocess
from pathlib import Path

import pytest

from support.needs import need
from support.probes import CPROF, figures

FAULTS = {"address": {"overflow": "heap-buffer-overflow", "leak": "777 byte(s) leaked in 1 "},
          "thread": {"race": "data race", "lock_order": "lock-order-inversion"},
          "leak": {"leak": "777 byte(s) leaked in 1 "},
          "memory": {"uninitialized": "use-of-uninitialized-value"},
          "undefined": {"signed_overflow": "signed integer overflow"}}
# The last word is whether the sanitizer's malloc is in the executable.
BUILDS = [("gcc", "address", "", False), ("gcc", "address", "-static-libasan", True),
          ("gcc", "thread", "", False), ("gcc", "thread", "-static-libtsan", True),
          ("gcc", "leak", "", False), ("gcc", "undefined", "", False),
          ("clang", "address", "", True), ("clang", "address", "-shared-libsan", False),
          ("clang", "thread", "", True), ("clang-19", "thread", "-shared-libsan", False),
          ("clang", "leak", "", True), ("clang", "memory", "", True),
          ("clang", "undefined", "", False)]
WAITS = {"locker": (1, 0), "reader": (1, 0), "timed_sleeper": (0, 2)}


@pytest.fixture(params=BUILDS, ids=lambda build: "".join(build[:3]))
def build(request, compiled):
    compiler, sanitizer, linking, has_own_malloc = request.param
    need(compiler)
    runtime = subprocess.check_output([compiler, "-print-file-name=libclang_rt.asan-x86_64.so"])
    flags = [linking] if linking else []
    if linking == "-shared-libsan":
        flags.append(f"-Wl,-rpath,{Path(runtime.decode()).parent}")
    program = compiled("sanitized.c", f"-fsanitize={sanitizer}", *flags, build=f"{compiler} -O1")
    return program, FAULTS[sanitizer], has_own_malloc


@pytest.mark.parametrize("options", ["--heap", "--locks", "--heap --locks --no-leak-scan"])
def test_a_clean_program_stays_clean(work, build, options):
    program, _, has_own_malloc = build
    said = work.run(CPROF, "run", *options.split(), program, "clean").stderr
    assert all(line.startswith("cprof: ") for line in said.splitlines())
    profile = work.profile()
    warnings = " ".join(profile.data["warnings"])
    if "--locks" in options:
        assert figures(profile, "lock_waits", "condition_waits").items() >= WAITS.items()
    if "--heap" in options and has_own_malloc:
        assert "is found before" in warnings and not profile.data["complete"]
    elif "--heap" in options:
        assert figures(profile, "alloc_bytes", "live_bytes").items() >= {
            "allocate": (2100, 2000), "copy": (12, 0)}.items()
    if options == "--heap" and "lost_bytes" not in profile.data:
        assert "were not looked for" in warnings
    if options == "--locks" or not has_own_malloc:
        assert profile.data["complete"] or "the allocator in liblsan" in warnings, warnings


def test_real_faults_are_still_found(work, build):
    program, faults, _ = build
    unnamed = {f"{kind}SAN_OPTIONS": "symbolize=0" for kind in ("A", "T", "L", "M", "UB")}
    for scenario, words in faults.items():
        status = work.run(program, scenario, status=None, **unnamed).returncode
        assert words in work.run(CPROF, "run", "--heap", "--locks", program, scenario,
                                 status=status, **unnamed).stderr
