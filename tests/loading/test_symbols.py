"""The symbolizer on real builds, through a driver under ASan and UBSan.

Where CPROF_TEST_LIBDWARF2 names a prefix with libdwarf 2.x, as in CI, every question goes to a
driver on that and to one on the system's libdwarf, and they must agree. Elsewhere the first test
is skipped, to say so.
"""
import json
import os
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.builds import LIBDWARF2
from support.needs import need, need_libdwarf2, need_tools_of
from support import ROOT, TESTS, TIMEOUT

SOURCES = TESTS / "symbols"
C = [SOURCES / "first.c", SOURCES / "second.c"]
CXX = [SOURCES / "use_shapes.cc", SOURCES / "shapes.cc"]
COLLECT = "-ffunction-sections -Wl,--gc-sections"


def run(*command, **options):
    command = [str(word) for word in command]
    need_tools_of(command, {})
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode == 0, f"{command}: {done.returncode}\n{done.stderr}"
    return done.stdout


def build_driver(output, prefix):
    settings = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"} if prefix else {}
    flags = run("make", "-s", "-f", ROOT / "analyzer/libraries.mk",
                "--eval", "flags: ; @echo $(SYMBOLS_CFLAGS) $(SYMBOLS_LIBS)", "flags",
                env={"PATH": os.environ["PATH"]} | settings).split()
    base = [ROOT / f"analyzer/base/{name}.c"
            for name in "arena array intern map memory names progress system_paths writer".split()]
    layers = [file for layer in ("runtime/decode", "analyzer/elf", "analyzer/dwarf",
                                 "analyzer/symbols") for file in ROOT.glob(f"{layer}/*.c")]
    run("gcc", "-std=gnu11", "-D_GNU_SOURCE", "-g", "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all", f"-I{ROOT}", f"-I{ROOT}/include", SOURCES / "driver.c", *base,
        *layers, "-o", output, *flags,
        *([f"-Wl,-rpath,{prefix}/lib"] if prefix else []))
    return output


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    directory = tmp_path_factory.mktemp("drivers")
    with ThreadPoolExecutor() as pool:
        outputs = [directory / "system", directory / "version2"]
        return list(pool.map(build_driver, outputs, [None, LIBDWARF2] if LIBDWARF2 else [None]))


def test_the_second_driver_is_on_libdwarf_2(drivers):
    need_libdwarf2()
    assert "libdwarf.so.2" in run("readelf", "-d", drivers[1])


class Binary:
    """A binary as a trace records it. It keeps its identity and symbols if the file changes."""

    def __init__(self, drivers, path):
        self.drivers, self.path = drivers, path
        found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path))
        self.build_id = found[1] if found else ""
        self.size, self.modified = path.stat().st_size, path.stat().st_mtime_ns
        rows = [line.split() for line in run("nm", "-S", "--defined-only", path).splitlines()]
        self.symbols = [(row[3], int(row[0], 16), int(row[1], 16))
                        for row in rows if len(row) == 4 and row[2] in "tTW"]

    def addresses(self, pattern):
        return [address for name, address, _ in self.symbols if re.fullmatch(pattern, name)]

    def code(self, pattern=".*"):
        found = {at for name, address, size in self.symbols if re.fullmatch(pattern, name)
                 for at in range(address, address + size)}
        assert found, f"the compiler made no {pattern}"
        return sorted(found)

    def ask_driver(self, driver, queries, directories=()):
        text = "".join(f"{hex(query) if isinstance(query, int) else query}\n" for query in queries)
        output = run(driver, self.path, self.build_id, self.size, self.modified, *directories,
                     input=text)
        # Pointers differ from run to run, so they are numbered as they appear.
        numbers = {}
        output = re.sub(r'(?<="pointer":)"\w+"',
                        lambda match: str(numbers.setdefault(match[0], len(numbers))), output)
        return [json.loads(line) for line in output.splitlines()]

    def ask(self, queries, *directories):
        """Returns the answers, and leaves the status in self.status."""
        queries = list(queries)  # each driver reads them
        first, *others = [self.ask_driver(driver, queries, directories) for driver in self.drivers]
        assert all(other == first for other in others)
        self.status, *answers = first
        assert len(answers) == len(queries)
        return answers

    def functions(self, pattern, *directories):
        """The distinct functions at the symbols that match."""
        addresses = self.addresses(pattern)
        assert addresses, f"the compiler made no {pattern}"
        found = [answer["function"] for answer in self.ask(addresses, *directories)]
        return list({function and function["pointer"]: function for function in found}.values())

    def knows(self, *directories):
        """The state, and how much is known of main."""
        (main,) = self.functions("main", *directories)
        if not main:
            return self.status["state"], "nothing"
        assert main["name"] == "main" and self.status["symbols"]
        assert place(main) == (line("main") if self.status["lines"] else (None, 0))
        return self.status["state"], "lines" if main["file"] else "names"


@pytest.fixture
def build(drivers, tmp_path):
    def compile_and_link(command="gcc -O2 -g", sources=C, output="app"):
        run(*command.split(), *sources, "-o", tmp_path / output, cwd=tmp_path)
        return Binary(drivers, tmp_path / output)
    return compile_and_link


def line(marker):
    (found,) = [(str(path), number) for path in SOURCES.iterdir()
                for number, text in enumerate(path.read_text().splitlines(), 1)
                if text.endswith(f" line: {marker}")]
    return found


def place(item):
    return item["file"], item["line"]


def move(path, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(destination)


def detach_debug_file(binary, link=False):
    debug = binary.path.with_suffix(".debug")
    run("objcopy", "--only-keep-debug", binary.path, debug)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), binary.path)
    binary.size, binary.modified = binary.path.stat().st_size, binary.path.stat().st_mtime_ns
    return debug


def reference_chains(path, addresses):
    output = run("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle", "-e", path,
                 input="".join(f"{address:#x}\n" for address in addresses))
    return [[(frame["FunctionName"], frame["FileName"], frame["Line"])
             for frame in json.loads(answer)["Symbol"]] for answer in output.splitlines()]


def comparable(chain, spell):
    """llvm-symbolizer takes the machine function's name, and a file for line 0, from ELF."""
    if not any(number for _, _, number in chain):
        return []
    return [(name if level < len(chain) else None, spell(file) if number else None, number)
            for level, (name, file, number) in enumerate(chain, 1)]


def check_against_llvm(binary, addresses, expected=None, spell=os.path.normpath):
    expected = expected or reference_chains(binary.path, addresses)
    assert any(len(chain) > 1 for chain in expected)
    for address, answer, chain in zip(addresses, binary.ask(addresses), expected, strict=True):
        own = [(frame["symbol"], *place(frame)) for frame in answer["frames"]]
        assert comparable(own, spell) == comparable(chain, spell), hex(address)


@pytest.mark.parametrize("command", [
    "gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4", "gcc -O2 -gdwarf-3", "gcc -O2 -gdwarf64",
    "gcc -O2 -flto", "gcc -O2 -gz=zlib", "gcc -O2 -g1",
    "gcc -O2 -Wl,--compress-debug-sections=zstd", "gcc -O2 -gsplit-dwarf -gdwarf-4",
    "clang -O2", "clang -O2 -gdwarf-4 -ffunction-sections", "clang -O2 -flto -fuse-ld=lld",
    "clang -O2 -gsplit-dwarf", "clang-19 -O2 -gline-tables-only", "aarch64-linux-gnu-gcc -O2",
    "aarch64-linux-gnu-gcc -O2 -mbig-endian -nostdlib -shared",
    "g++ -O2 -finstrument-functions", "g++ -O2 -flto", "clang++-19 -O2 -finstrument-functions",
    "clang++-19 -O2 -gsplit-dwarf", "clang++ -O2 -gsplit-dwarf -gdwarf-4",
])
def test_every_address_matches_llvm_symbolizer(build, command):
    compiler, options = command.split(maxsplit=1)
    # The C library's headers are not installed for big-endian code, and the second file needs none.
    sources = CXX if "++" in compiler else C[1:] if "-mbig-endian" in options else C
    binary = build(f"{compiler} -g {options}", sources)
    check_against_llvm(binary, binary.code())


@pytest.mark.parametrize("command", [
    "gcc", "gcc -gdwarf-4", "gcc -fuse-ld=gold", "clang -fuse-ld=lld", "clang -gdwarf-4"])
def test_discarded_code_is_ignored(build, command):
    binary = build(f"{command} -O2 -g {COLLECT} -DWITH_DISCARDED")
    assert not binary.addresses("discarded")
    unused = [0, 1, 0x100, *binary.code("_start")]
    assert all(answer["frames"] == [] for answer in binary.ask(unused))

    # With the function left out of the source, nothing can be confused with it.
    expected = build(f"{command} -O2 -g {COLLECT}", output="clean")
    assert binary.code() == expected.code()
    check_against_llvm(binary, binary.code(), reference_chains(expected.path, binary.code()))


@pytest.mark.parametrize("option", ["-gsplit-dwarf", "-gz=zlib-gnu"])
def test_other_encodings_match_the_plain_build(build, option):
    plain = build("g++ -O2 -g", CXX, output="plain")
    binary = build(f"g++ -O2 -g {option}", CXX)
    check_against_llvm(binary, plain.code(), reference_chains(plain.path, plain.code()))


def test_split_files_are_searched_for_and_verified(build, tmp_path):
    binary = build("gcc -O2 -g -gsplit-dwarf")
    kept = move(tmp_path / "app-first.dwo", tmp_path / "kept/app-first.dwo")
    shutil.copy(tmp_path / "app-second.dwo", tmp_path / "app-first.dwo")
    (answer,) = binary.ask(binary.addresses("main"))
    assert answer["frames"] == [] and answer["function"]["file"] == str(C[0])
    (answer,) = binary.ask(binary.addresses("main"), kept.parent)
    assert answer["frames"][-1]["symbol"] == "main" and place(answer["function"]) == line("main")


@pytest.mark.parametrize("compiler, packer", [("g++ -gdwarf-4", "dwp"),
                                              ("clang++ -gdwarf-5", "llvm-dwp")])
def test_a_package_stands_in_for_split_files(build, tmp_path, compiler, packer):
    binary = build(f"{compiler} -O2 -g -gsplit-dwarf", CXX)
    expected = binary.ask(binary.code())
    splits = list(tmp_path.glob("*.dwo"))
    run(packer, *splits, "-o", tmp_path / "app.dwp")
    for split in splits:
        split.unlink()
    assert binary.ask(binary.code()) == expected
    kept = move(tmp_path / "app.dwp", tmp_path / "kept/app.dwp")
    bare = binary.ask(binary.code())
    assert bare != expected and binary.ask(binary.code(), kept.parent) == expected

    (tmp_path / "index").write_bytes(b"\5\0\0\0" + b"\xff" * 60)
    run("llvm-objcopy", "--update-section", f".debug_cu_index={tmp_path}/index", kept)
    assert binary.ask(binary.code(), kept.parent) == bare


@pytest.mark.parametrize("shared", [False, True])
def test_dwz_changes_no_answer(build, tmp_path, shared):
    binary = build("g++ -O2 -g", CXX)
    expected = reference_chains(binary.path, binary.code())
    functions = binary.functions(".*")
    shutil.copy(binary.path, tmp_path / "other")
    run("dwz", *(["-m", "common.debug", "other"] if shared else []), "app", cwd=tmp_path)
    assert binary.path.stat().st_size < binary.size
    check_against_llvm(binary, binary.code(), expected)
    assert binary.functions(".*") == functions


def test_libc_through_its_debug_package(drivers):
    libc = Binary(drivers, Path(run("gcc", "-print-file-name=libc.so.6").strip()))
    names = ["puts", "malloc", "free", "qsort", "realpath"]
    functions = [answer["function"] for answer in libc.ask(names)]
    assert [function["name"] for function in functions] == names
    assert libc.status["symbols"] and libc.status["lines"], "is libc6-dbg installed?"
    addresses = [function["address"] + offset for function in functions for offset in range(200)]
    check_against_llvm(libc, addresses, spell=os.path.basename)


@pytest.mark.parametrize("options", ["", "-flto"])
def test_inline_chain_and_cold_part(build, options):
    binary = build(f"gcc -O2 -g {options}")
    assert binary.addresses(r"with_cold_part.*\.cold")
    chains = [answer["frames"] for answer in binary.ask(binary.code("with_cold_part.*"))]
    assert [("innermost", line("store")), ("middle", line("middle_calls")),
            ("with_cold_part", line("outer_calls"))] in [
        [(frame["symbol"], place(frame)) for frame in chain] for chain in chains]
    assert len({chain[-1]["instance"] for chain in chains}) == 1
    assert len({frame["instance"] for chain in chains for frame in chain}) == 3
    (function,) = binary.functions("with_cold_part.*")
    assert (function["symbol"], place(function)) == ("with_cold_part", line("with_cold_part"))


@pytest.mark.parametrize("command", [
    "gcc", "gcc -flto", "gcc -flto -flto-partition=max", "gcc -finstrument-functions",
    "gcc -flto -finstrument-functions", "gcc -fuse-ld=gold", "clang -flto -fuse-ld=lld",
    "clang -flto=thin -fuse-ld=lld"])
def test_clones_merge_and_namesakes_stay_apart(build, command):
    binary = build(f"{command} -O3 -g" + (" -fno-ipa-icf" if "gcc" in command else ""))
    for name, places in [("twin", ["first_twin", "second_twin"]),
                         ("namesake", ["static_namesake", "global_namesake"])]:
        functions = binary.functions(rf"{name}(\..*)?")
        assert sorted(map(place, functions)) == sorted(map(line, places))
        assert {function["symbol"] for function in functions} == {name}
        assert len({function["address"] for function in functions}) == 2
    assert len(binary.functions(r"from_header(\..*)?")) == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_clones_without_debug_information(build, linker):
    binary = build(f"gcc -O3 -fPIC -shared -fuse-ld={linker}")
    assert len(binary.addresses(r"twin\..*")) == 2 and binary.addresses(r"hidden\.cold")
    assert [function["name"] for function in binary.functions(r"twin.*")] == ["twin", "twin"]
    assert len(binary.functions("with_cold_part.*")) == len(binary.functions("hidden.*")) == 1
    assert binary.knows() == ("found", "names")


@pytest.mark.parametrize("command", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++-19 -O2"])
def test_cxx_names_and_definitions(build, command):
    binary = build(f"{command} -g", CXX)
    found = {function["name"]: function for function in binary.functions(".*(shapes|total).*")}
    for name, marker in [("shapes::Square::Square", "constructor"),
                         ("shapes::Square::area", "area"), ("shapes::twice<int>", "twice"),
                         ("(anonymous namespace)::total", "total"),
                         ("(anonymous namespace)::total::Local::weigh", "weigh")]:
        assert place(found[name]) == line(marker)
    (closure,) = [function for name, function in found.items() if name.endswith("operator()")]
    assert place(closure) == line("lambda")
    assert found["shapes::Square::area"]["signature"] == "shapes::Square::area() const"
    assert found["shapes::Square::Square"]["symbol"] == "_ZN6shapes6SquareC1Ei"


def test_fortran_names(build):
    binary = build("gfortran -g", [SOURCES / "orbit.f90"])
    assert {function["name"]: place(function) for function in binary.functions("MAIN__|.*MOD.*")} \
        == {"orbit": line("orbit"), "physics::advance": line("advance")}


def test_plt_slot_is_imported(build):
    binary = build("gcc -O2 -fno-pie -no-pie -s")
    slot = int(re.search(r"(\w+) +0 FUNC .* UND puts", run("readelf", "-sW", binary.path))[1], 16)
    function = binary.ask([slot])[0]["function"]
    assert (function["name"], function["imported"]) == ("puts", True)
    assert binary.ask(["puts"])[0]["function"] is None


def test_stripped_library_names_only_what_it_exports(build):
    binary = build("gcc -O2 -fPIC -shared")
    run("strip", binary.path)
    private = binary.code(r"(twin|from_header|hidden).*|.*\.cold")
    assert all(answer == {"function": None, "frames": []} for answer in binary.ask(private))
    assert (binary.status["symbols"], binary.status["lines"]) == (False, False)
    answers = binary.ask([binary.code("second_entry")[-1], "second_entry", "__internal_name",
                          "hidden", "twin", "second"])
    assert [answer["function"] and answer["function"]["name"] for answer in answers] == [
        "second_entry", "second_entry", "public_name", None, None, None]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_link_is_followed_and_verified(build, tmp_path, build_id):
    binary = build(f"gcc -O2 -g -Wl,--build-id={build_id}")
    debug = detach_debug_file(binary, link=True)
    assert binary.knows() == ("found", "lines")
    debug = move(debug, tmp_path / ".debug/app.debug")
    assert binary.knows() == ("found", "lines")
    debug = move(debug, tmp_path / "kept/app.debug")
    other = build(f"gcc -O1 -g -Wl,--build-id={build_id}", output="other")
    move(detach_debug_file(other), tmp_path / "app.debug")
    assert binary.knows() == ("found", "nothing")
    assert binary.knows(debug.parent) == ("found", "lines")


def test_symbol_directories(build, tmp_path):
    binary = build("gcc -O2 -g")
    directory = tmp_path / "symbols"
    by_id = f".build-id/{binary.build_id[:2]}/{binary.build_id[2:]}"
    whole = Path(shutil.copy(binary.path, tmp_path / "whole"))
    debug = detach_debug_file(binary)
    binary.path.unlink()
    for file, names in [(whole, ["app", str(binary.path)[1:], by_id]),
                        (debug, ["app.debug", f"{by_id}.debug", f"usr/lib/debug/{by_id}.debug"])]:
        for name in names:
            file = move(file, directory / name)
            assert binary.knows(tmp_path / "absent", directory) == ("found", "lines"), name
        file.unlink()
    assert binary.knows(directory) == ("missing", "nothing")


def test_rebuilt_binary(build, tmp_path):
    old = build("gcc -O2 -g")
    kept = move(old.path, tmp_path / "kept/app")
    new = build("gcc -O1 -g")
    assert old.knows(tmp_path) == ("rebuilt", "nothing")
    assert old.status["detail"] == f"build id {old.build_id[:8]}.. is now {new.build_id[:8]}.."
    assert old.knows(tmp_path, kept.parent) == ("found", "lines")
    new.path.unlink()
    assert new.knows(kept.parent) == ("rebuilt", "nothing")
    assert new.status["detail"].startswith(f"{kept}: build id")


def test_binary_without_a_build_id(build, tmp_path):
    binary = build("gcc -O2 -g -Wl,--build-id=none")
    assert binary.knows() == ("found", "lines") and not binary.status["unverified"]
    for name, copy in [("exact", shutil.copy2), ("copied", shutil.copy)]:
        (tmp_path / name).mkdir()
        copy(binary.path, tmp_path / name)
    os.utime(tmp_path / "copied/app", (1, 1))
    os.utime(binary.path, (2, 2))
    assert binary.knows() == binary.knows(tmp_path) == ("rebuilt", "nothing")
    assert binary.knows(tmp_path / "copied") == ("found", "lines") and binary.status["unverified"]
    assert binary.knows(tmp_path / "copied", tmp_path / "exact") == ("found", "lines")
    assert not binary.status["unverified"]
    os.truncate(tmp_path / "copied/app", binary.size + 1)
    assert binary.knows(tmp_path / "copied") == ("rebuilt", "nothing")


def test_paths_that_are_not_binaries(build, tmp_path):
    binary = build("gcc")
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("#!/bin/sh\n" * 20)
    (tmp_path / "loop").symlink_to("loop")
    for name, detail in [("fifo", "not a regular file"), (".", "not a regular file"),
                         ("/dev/zero", "not a regular file"), ("empty", "not an ELF"),
                         ("text", "not an ELF"), ("loop", "symbolic links")]:
        binary.path = tmp_path / name
        assert binary.knows() == ("unreadable", "nothing") and detail in binary.status["detail"]


def section_extents(path):
    rows = re.findall(r"\] (\S+) +\w+ +\w{16} (\w+) (\w+)", run("readelf", "-SW", path))
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}


@pytest.mark.parametrize("command", ["gcc -O2 -g", "clang -O2 -g"])
def test_damage_is_survived(build, command):
    binary = build(f"{command}")
    whole = binary.path.read_bytes()
    addresses = binary.code()[::5]
    names = [answer["function"]["symbol"] for answer in binary.ask(addresses)]
    targets = {name: extent for name, extent in section_extents(binary.path).items()
               if re.match(r"\.debug_(info|abbrev|line$|rng|addr|str_)|\.symtab", name)}
    assert {".debug_info", ".debug_abbrev", ".debug_line", ".symtab"} <= targets.keys()
    targets |= {"header": (16, 48), "section headers": (len(whole) - 2048, 2048)}
    generator = random.Random(1)
    for name, (offset, size) in list(targets.items()) * 4:
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[offset + generator.randrange(size)] = generator.randrange(256)
        binary.path.write_bytes(damaged)
        for driver in binary.drivers:
            _, *answers = binary.ask_driver(driver, addresses)
            if name.startswith(".debug"):
                assert [answer["function"]["symbol"] for answer in answers] == names
    for size in [1, 63, 1000, len(whole) // 2, len(whole) - 1]:
        binary.path.write_bytes(whole[:size])
        assert binary.knows()[1] == "nothing"


def test_variables(build):
    binary = build(sources=[SOURCES / "calls.c"])
    rows = [row.split() for row in run("nm", binary.path).splitlines()]
    at = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
    queries = [at["table"], at["table"] + 99, at["counter"] + 3, at["main"]]
    assert [(answer["name"], answer["offset"])
            for answer in binary.ask(f"variable {address:#x}" for address in queries)] == [
        ("table", 0), ("table", 99), ("counter", 3), (None, 0)]


@pytest.mark.parametrize("command", [
    "gcc", "gcc -fno-plt", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -static", "gcc -fuse-ld=gold",
    "clang -fuse-ld=lld -shared -fPIC", "aarch64-linux-gnu-gcc",
    "aarch64-linux-gnu-gcc -mbranch-protection=standard -no-pie -Wl,-z,force-bti"])
def test_calls_are_found(build, command):
    binary = build(f"{command} -O2", [SOURCES / "calls.c"])
    callers = [[answer["function"]["name"] for answer in binary.ask(end - 1 for end in ends)]
               for ends in binary.ask(["calls getppid", "calls getpid", "calls nothing"])]
    ours = [sorted(name for name in names if name in ("main", "tail")) for names in callers]
    assert ours == [["main", "main", "tail"], ["main"], []]


FLOWS = {2: "call|blr?", 3: r"j(?!mp)\w+|loop\w*|b\.\w+|[ct]bn?z", 4: "jmp|br?", 5: "ret"}


@pytest.mark.parametrize("tools, path", [("", "/lib/x86_64-linux-gnu/libc.so.6"),
                                         ("aarch64-linux-gnu-",
                                          "/usr/aarch64-linux-gnu/lib/libm.so.6")])
def test_instructions_match_objdump(drivers, tools, path):
    need(path)
    listing = run(f"{tools}objdump", "-dz", "--no-show-raw-insn", path)
    theirs = {int(address, 16): (word, rest) for address, word, rest in re.findall(
        r"^ *(\w+):\t(?:notrack |bnd |repz |addr32 )?(\S+)(.*)", listing, re.M)}
    flows = {word: next((flow for flow, words in FLOWS.items() if re.fullmatch(words, word)), None)
             for word in {word for word, _ in theirs.values()}}
    (ours,) = Binary(drivers[:1], Path(path)).ask(["instructions"])
    assert len(ours) > len(theirs) / 4
    for address, flow, target in ours:
        if address not in theirs and theirs[address - 1][0] in ("fstcw", "fstsw", "fstenv"):
            continue  # objdump joins a wait to the next instruction
        word, rest = theirs[address]
        assert flow >= 0 and flows[word] == (flow if flow in FLOWS else None), (hex(address), word)
        assert not target or f"{target:x} <" in rest
