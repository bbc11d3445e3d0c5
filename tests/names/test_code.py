"""Names for sampled code that is not C with symbols: stripped, the vDSO's, Rust's and Go's."""
import re
import shutil
from pathlib import Path

import pytest

from support import TESTS
from support.control import CPROF
from support.trace_writer import BY_PERF, LIGHT, Trace

PROGRAMS = TESTS / "programs/names"


def symbols_of(work, path):
    """Each function's start and size."""
    rows = [line.split(maxsplit=3) for line in work.run("nm", "-S", path).stdout.splitlines()]
    return {row[3]: (int(row[0], 16), int(row[1], 16))
            for row in rows if len(row) == 4 and row[2] in "tT"}


def build_id_of(work, path):
    found = re.search(r"GNU.*\n\s*Build ID: (\w+)", work.run("readelf", "-n", path).stdout)
    return bytes.fromhex(found[1]) if found else b""


def sample_at(work, path, addresses, build_id=b"", options=()):
    """The profile of a trace with a sample of 1 ns at each address of a binary."""
    trace = Trace(timing=LIGHT)
    module = trace.module(str(path).encode(), build_id)
    thread = trace.thread(sampler=BY_PERF)
    for address in addresses:
        thread.stack(address, cpu=1, module=module)
    trace.write(work, "trace.bin")
    return work.profile(*options, "trace.bin")


def self_times(profile):
    times = {}
    for function in profile.functions:
        if function["self_ns"] and function["name"] not in ("[unsampled]", "[waiting]"):
            times.setdefault(function["name"], []).append(function["self_ns"])
    return times


def ends_of(symbols, *names):
    return [at for name in names for at in (symbols[name][0], sum(symbols[name]) - 1)]


@pytest.mark.parametrize("flags", ["", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld", "-no-pie",
                                   "-fuse-ld=mold"])
def test_a_stripped_program_has_a_row_for_each_function(work, flags):
    work.run("gcc", "-O2", "-rdynamic", *flags.split(), PROGRAMS / "neighbours.c", "-o", "whole")
    work.run("strip", "whole", "-o", "app")
    symbols = symbols_of(work, "whole")
    calls = re.findall(r"(?:call|bl)\s+(\w+) <(get[pu]id)[@$]plt>",
                       work.run("objdump", "-d", "whole").stdout)
    entries = [int(address, 16) + offset for address, _ in calls for offset in (0, 4, 15)]
    profile = sample_at(work, work.path / "app",
                        ends_of(symbols, "exported", "first", "second") + entries)
    assert self_times(profile) == {
        "exported": [2], "getpid@plt": [3], "getuid@plt": [3],
        f"app+{symbols['first'][0]:#x}": [2], f"app+{symbols['second'][0]:#x}": [2]}


def test_a_sampled_binary_that_is_gone_is_reported(work):
    profile = sample_at(work, "/no/app", [0x1000, 0x2000])
    assert self_times(profile) == {"[app]": [2]}
    assert any("/no/app is missing" in warning for warning in profile.data["warnings"])


@pytest.mark.parametrize("timing", ["samples", "light"])
@pytest.mark.parametrize("launcher", [[], [CPROF, "run", "--"]], ids=["alone", "cprof run"])
def test_the_vdso_has_names(work, timing, launcher):
    work.run(*launcher, work.build("names/clock.c"), CPROF_TIME=timing)
    profile = work.profile()
    (entry,) = [function for function in profile.functions
                if re.fullmatch("__(vdso|kernel)_clock_gettime", function["name"])]
    assert entry["module"] == "[vdso]" and entry["total_ns"] > 0
    assert "linux-vdso" not in str(profile.data) and not profile.data["warnings"]


def test_another_kernels_vdso(work, cache_home):
    work.run("gcc", "-O2", "-shared", "-fPIC", "-nostdlib", "-fno-builtin", "-Wl,--build-id",
             PROGRAMS / "relays.c", "-o", "whole")
    symbols, build_id = symbols_of(work, "whole"), build_id_of(work, "whole")
    addresses = ends_of(symbols, "__vdso_time", "inner", "shared")
    for path in ("[vdso]", "/work/linux-vdso.so.1"):
        profile = sample_at(work, path, [*addresses, *range(0x800, 0x1000, 0x100)], build_id)
        assert self_times(profile) == {"[vdso]": [14]}

    (cache_home / "cprof").mkdir(parents=True, mode=0o700)
    work.run("strip", "whole", "-o", cache_home / f"cprof/{build_id.hex()}.elf")
    assert self_times(sample_at(work, "[vdso]", addresses, build_id)) == {
        "__vdso_time": [4], f"[vdso]+{symbols['shared'][0]:#x}": [2]}


def test_this_kernels_vdso_is_kept_for_the_next(work, cache_home):
    work.run(CPROF, "run", "--", "true")
    (entry,) = [path for path in cache_home.glob("cprof/*")
                if "linux-vdso" in work.run("readelf", "-d", path).stdout]
    assert entry.name == f"{build_id_of(work, entry).hex()}.elf"
    assert "_clock_gettime" in work.run("nm", "-D", entry).stdout


@pytest.mark.parametrize("flags, names", [
    ([], ["<shapes::Square<usize> as shapes::Shape>::area", "shapes::twice"]),
    (["-Csymbol-mangling-version=v0"], ["<shapes::Square<usize> as shapes::Shape>::area",
                                        "shapes::twice::<shapes::Square<usize>>"])],
    ids=["legacy", "v0"])
def test_rust(work, flags, names):
    rustc = "/usr/bin/rustc" if Path("/usr/bin/rustc").exists() else "rustc"
    work.run(rustc, "-g", "-Cprefer-dynamic", *flags, PROGRAMS / "shapes.rs", "-o", "app")
    symbols = symbols_of(work, "app")
    linked = [name for name in symbols if re.search("4area|5twice", name)]
    profile = sample_at(work, work.path / "app", ends_of(symbols, *linked))
    assert self_times(profile) == {name: [2] for name in names}
    assert [profile[name]["line"] for name in names] == [9, 14]
    for pattern, wanted in [("area", 0), ("Square::area", 0), ("shapes::Shape::area", 0),
                            (names[0], 0), ("shapes::twice", 1), ("twice$", 1), (names[1], 1)]:
        assert list(self_times(work.profile("--focus", pattern, "trace.bin"))) == [names[wanted]]
    for output in ("--format=folded", "--format=callgrind", "--format=speedscope", "--view=tree"):
        text = work.analyze(output, "--full-names", "trace.bin", COLUMNS=200).stdout
        assert names[0] in text and not re.search("_ZN|_R[NI]|h[0-9a-f]{16}", text)


@pytest.fixture(scope="module")
def go_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("go")


@pytest.mark.parametrize("link", ["", "-linkmode=external"], ids=["go", "gcc"])
def test_go(work, go_cache, link):
    for name, flags in (("whole", link), ("stripped", f"{link} -s -w")):
        work.run("go", "build", f"-ldflags={flags}", "-o", name, PROGRAMS / "packages.go",
                 GOCACHE=go_cache, GOFLAGS="", GOPROXY="off", GOTOOLCHAIN="local")
    symbols = symbols_of(work, "whole")
    lines = {"main.(*counter).add": 9, "main.clone": 12, "main.resolver": 15, "main.main": 17}
    addresses = ends_of(symbols, *lines, "runtime.clone.abi0")
    wanted = {name: [2] for name in [*lines, "runtime.clone"]}
    profile = sample_at(work, work.path / "whole", addresses)
    assert self_times(profile) == wanted
    assert {name: profile[name]["line"] for name in lines} == lines
    assert self_times(sample_at(work, work.path / "stripped", addresses)) == wanted

    shutil.copy(work.path / "stripped", work.path / "damaged")
    image = bytearray((work.path / "damaged").read_bytes())
    table = re.search(rb"[\xf0\xf1]\xff\xff\xff\0\0[\1\4]\x08.{4}\0{4}", image, re.DOTALL).start()
    for word in (0, 3, 7):
        at = table + 8 + 8 * word
        (work.path / "damaged").write_bytes(image[:at] + b"\xf8" * 8 + image[at + 8:])
        assert not set(self_times(sample_at(work, work.path / "damaged", addresses))) & set(wanted)
