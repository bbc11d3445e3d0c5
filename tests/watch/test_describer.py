"""The server that tells the runtime where arguments are: its protocol, and what it says."""
import platform
import random
import re
import socket
import time

import pytest

from support import BUILDS, PREFIX
from watch import signatures
from watch.describer import NOWHERE, REGISTER, VECTOR, Describer, Place, request

RAX, RDX, RSI, RDI = 0, 2, 6, 7
OTHER, SIGNED, UNSIGNED, BOOL, FLOAT, POINTER, C_STRING, STRING, STRING_VIEW = range(9)
INDIRECT, CHARACTER = 1, 2
IS_X86_64 = platform.machine() == "x86_64"
on_x86_64 = pytest.mark.skipif(not IS_X86_64, reason="other machines get no places")

SCALE = """
enum mode { SLOW = -1, FAST = 2 };
__attribute__((noinline)) long scale(const char *name, double by, enum mode mode, char mark, ...)
{ return *name * by + mode + mark; }
int main(int count, char **words) { return scale(*words, count, count, count) == 1; }
"""

CLASSES = """
#include <string>
#include <string_view>
#include <vector>
struct Owner { int a; ~Owner(); };
Owner::~Owner() {}
struct Shop {
    std::string find(std::string_view, const std::string &key, std::vector<int> &list,
                     const int &limit, void (*done)(int), const unsigned char *const *rows);
};
std::string Shop::find(std::string_view, const std::string &key, std::vector<int> &, const int &,
                       void (*)(int), const unsigned char *const *) { return key; }
extern "C" int skips(int first, Owner unused, int last) { return first + last; }
int main() {}
"""


@pytest.fixture(scope="module")
def describer():
    with Describer() as running:
        yield running


def build(work, text, how="gcc -O2", name="source.c", *flags):
    compiler, *options = how.split()
    (work.path / name).write_text(text)
    is_cxx = name.endswith(".cc")
    work.run(PREFIX / "bin" / ("cprof-c++" if is_cxx else "cprof-cc"), *options, *flags, name, "-o",
             "prog", CPROF_CC=compiler, CPROF_CXX={"gcc": "g++", "clang": "clang++"}[compiler])
    return work.path / "prog"


def addresses(work, pattern):
    return [int(address, 16) for address in
            re.findall(rf"^(\w+) [tTW] {pattern}$", work.run("nm", "prog").stdout, re.M)]


def address_of(work, pattern):
    (address,) = addresses(work, pattern)
    return address


def build_id_of(work):
    return bytes.fromhex(re.search(r"Build ID: (\w+)", work.run("readelf", "-n", "prog").stdout)[1])


def extents(work, names):
    """The offset and size of each debug section with one of these names."""
    found = re.findall(rf"\.debug_(?:{names}) +\w+ +\w+ (\w+) (\w+)",
                       work.run("readelf", "-SW", "prog").stdout)
    return [(int(offset, 16), int(size, 16)) for offset, size in found]


def outline(signature):
    return [(each.name, each.type_name, each.type, each.flags)
            for each in [*signature.arguments, signature.result]]


SCALE_OUTLINE = [("name", "const char *", C_STRING, 0), ("by", "double", FLOAT, 0),
                 ("mode", "mode", SIGNED, 0),
                 ("mark", "char", SIGNED if IS_X86_64 else UNSIGNED, CHARACTER)]


def check_scale(signature):
    assert outline(signature)[:-1] == SCALE_OUTLINE and signature.has_more
    assert signature.arguments[2].enumerators == {"SLOW": 2**32 - 1, "FAST": 2}
    if IS_X86_64:
        assert NOWHERE not in [each.places[0].kind for each in signature.arguments]


@pytest.mark.parametrize("how", [*BUILDS, "gcc -O2 -gdwarf-4 -gsplit-dwarf", "gcc -O2 -gz -flto",
                                 "clang -O2 -gdwarf-4", "clang -O2 -gsplit-dwarf"])
def test_names_and_types(work, describer, how):
    program = build(work, SCALE, how)
    check_scale(describer.ask(program, address_of(work, r"scale\S*"), build_id_of(work)))


@on_x86_64
def test_places_before_the_prologue(work, describer):
    signature = describer.ask(build(work, SCALE), address_of(work, "scale"))
    assert [each.places[0] for each in [*signature.arguments, signature.result]] == [
        Place(REGISTER, RDI, 0), Place(VECTOR, 0, 0), Place(REGISTER, RSI, 0),
        Place(REGISTER, RDX, 0), Place(REGISTER, RAX, 0)]


@pytest.mark.parametrize("how", ["gcc -O0", "clang -O0"])
def test_cxx_types(work, describer, how):
    program = build(work, CLASSES, how, "source.cc", "-std=c++17")
    found = outline(describer.ask(program, address_of(work, r"_ZN4Shop4find\w+")))
    assert [each[1:] for each in found] == [
        ("Shop *", POINTER, 0), ("std::string_view", STRING_VIEW, 0),
        ("const std::string &", STRING, INDIRECT),
        ("std::vector<int, std::allocator<int> > &", POINTER, 0), ("const int &", SIGNED, INDIRECT),
        ("void (*)(...)", POINTER, 0), ("const unsigned char *const *", POINTER, 0),
        ("std::string", STRING, INDIRECT)]
    assert [each[0] for each in found[:3]] == ["this", "arg1", "key"]


@on_x86_64
def test_a_parameter_that_dwarf_leaves_out_still_takes_a_register(work, describer):
    program = build(work, CLASSES, "clang -O0", "source.cc", "-std=c++17")
    last = describer.ask(program, address_of(work, "skips")).arguments[-1]
    code = work.run("objdump", "--disassemble=skips", "prog").stdout
    frame = int(re.search(r"sub +\$(\w+),%rsp", code)[1], 16)
    spill = int(re.search(r"mov +%edx,(-\w+)\(%rbp\)", code)[1], 16)
    assert (last.name, last.places[0].offset) == ("last", frame + spill)


def test_a_huge_enum_is_cut_to_fit(work, describer):
    names = ", ".join(f"A_RATHER_LONG_NAME_{number}" for number in range(5000))
    program = build(work, f"enum big {{ {names} }}; enum big pick(enum big a) {{ return a; }}"
                    "int main(void) {}")
    signature = describer.ask(program, address_of(work, "pick"))
    assert signature.result.enumerators == signature.arguments[0].enumerators
    assert signature.result.enumerators["A_RATHER_LONG_NAME_1000"] == 1000


def test_debug_information_in_other_files(work, describer):
    program = build(work, SCALE)
    address = address_of(work, "scale")
    work.run("cp", "prog", "twin")
    work.run("dwz", "-m", work.path / "shared.debug", "prog", "twin")
    work.run("objcopy", "--only-keep-debug", "prog", "prog.debug")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog")
    check_scale(describer.ask(program, address))


@pytest.mark.parametrize("version", [4, 5])
def test_locations_in_a_package(work, describer, version):
    """clang's local functions get their places from location lists alone."""
    (work.path / "other.c").write_text("int puts(const char *); int say(char *a, int b)"
                                       "{ puts(a); return b; }")
    text = ("__attribute__((noinline)) static int twice(int unused, int a) { return 2 * a; }"
            "int main(int count, char **words) { return twice(count, **words); }")
    (work.path / "source.c").write_text(text)
    for arguments in (["-c", "other.c", "source.c"], ["other.o", "source.o", "-o", "prog"]):
        work.run(PREFIX / "bin/cprof-cc", "-O2", "-gsplit-dwarf", f"-gdwarf-{version}", *arguments,
                 CPROF_CC="clang")
    work.run("llvm-dwp", "other.dwo", "source.dwo", "-o", "prog.dwp")
    work.run("rm", "other.dwo", "source.dwo")
    signature = describer.ask(work.path / "prog", address_of(work, "twice"))
    assert [bool(each.places[0].kind) for each in signature.arguments] == [False, IS_X86_64]


def test_another_machine_gets_no_places(work, describer):
    (work.path / "source.c").write_text(SCALE)
    work.run("aarch64-linux-gnu-gcc", "-O2", "-g", "source.c", "-o", "prog")
    signature = describer.ask(work.path / "prog", address_of(work, "scale"))
    assert [each.name for each in signature.arguments] == ["name", "by", "mode", "mark"]
    assert {each.places[0].kind for each in [*signature.arguments, signature.result]} == {NOWHERE}


def test_what_cannot_be_described(work, describer):
    program = build(work, SCALE)
    address = address_of(work, "scale")
    assert describer.ask(program, address + 1) is None
    assert describer.ask(program, address, b"another build id") is None
    assert describer.ask(work.path / "missing", address) is None
    assert describer.ask(work.path / "source.c", address) is None
    assert describer.exchange(request(program, address)[:-1]) == b"\0"
    assert describer.exchange(request(program, address)[:40]) == b"\0"
    assert describer.ask(program, address)
    work.run("strip", "--strip-debug", "prog")
    assert describer.ask(program, address) is None
    assert describer.ask(build(work, SCALE, "gcc -O2 -g1"), address_of(work, "scale")) is None


def test_a_rebuilt_file_is_read_anew(work, describer):
    program = build(work, SCALE.replace("mark", "sign"))
    assert describer.ask(program, address_of(work, "scale")).arguments[3].name == "sign"
    first = program.read_bytes()
    check_scale(describer.ask(build(work, SCALE), address_of(work, "scale")))
    program.write_bytes(first)  # in place, this time
    assert describer.ask(program, address_of(work, "scale")).arguments[3].name == "sign"


def test_other_clients_stall_no_one(work, describer):
    program = build(work, SCALE)
    address = address_of(work, "scale")
    assert describer.ask(program, address)
    with describer.connect(), describer.connect() as deaf, describer.connect() as stranger:
        deaf.setblocking(False)
        with pytest.raises(OSError):  # it never reads its answers
            while True:
                deaf.send(request(program, address))
        stranger.send(request(program, address, key="f" * 32))
        assert stranger.recv(1 << 16) == b""
        check_scale(describer.ask(program, address))


def test_it_asks_no_debuginfod_server(work):
    program = build(work, SCALE)
    address, build_id = address_of(work, "scale"), build_id_of(work)
    work.run("strip", "prog")
    with socket.create_server(("127.0.0.1", 0)) as server:
        with Describer(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.getsockname()[1]}") as describer:
            assert describer.ask(program, address, build_id) is None
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_it_ends_two_seconds_after_the_program_and_the_last_request(work):
    with Describer() as describer:
        time.sleep(2.5)
        describer.program.stdin.close()
        describer.program.wait()
        time.sleep(0.5)
        asked = time.monotonic()
        assert describer.ask(work.path / "missing", 0) is None
        describer.server.wait(30)
        assert time.monotonic() - asked >= 1.99


def test_it_is_not_for_users(work):
    assert "describe-arguments" not in work.analyze("--help").stdout
    assert "cprof run --watch" in work.analyze("describe-arguments", "1", status=2).stderr


@on_x86_64
@pytest.mark.parametrize("how", ["gcc -O2", "clang -O2"])
def test_damaged_dwarf(work, describer, how):
    """The sanitized server must answer each request, and end with nothing to report."""
    text = signatures.generate(1, "c", 12).text
    intact = build(work, text, how, "source.c", *signatures.FLAGS["c"]).read_bytes()
    functions = addresses(work, r"f\d+\S*")
    sections = extents(work, "info|abbrev|loclists")
    chooser = random.Random(1)
    for number in range(60):
        data = bytearray(intact)
        start, size = chooser.choice(sections)
        for _ in range(chooser.choice([1, 4, 30])):
            data[start + chooser.randrange(size)] = chooser.randrange(256)
        (damaged := work.path / f"damaged-{number}").write_bytes(data)
        for address in functions:
            describer.ask(damaged, address)


def test_a_cyclic_type(work, describer):
    program = build(work, "struct loop { int a; }; typedef int alias; int main(void) {}"
                    "int take(struct loop one, alias two) { return one.a + two; }")
    dump = work.run("readelf", "--debug-dump=info", "prog").stdout
    ((start, _),) = extents(work, "info")
    data = bytearray(program.read_bytes())
    for tag in ("structure_type", "typedef"):  # the first type in each becomes the entry itself
        found = re.search(rf"<(\w+)>: [^\n]*DW_TAG_{tag}.*?<(\w+)> +DW_AT_type", dump, re.S)
        entry, link = found.groups()
        at = start + int(link, 16)
        data[at:at + 4] = int(entry, 16).to_bytes(4, "little")
    program.write_bytes(data)
    signature = describer.ask(program, address_of(work, "take"))
    assert [each.type for each in signature.arguments] == [OTHER, OTHER]


@on_x86_64
@pytest.mark.parametrize("language", ["c", "c++"])
def test_gdb_agrees_with_the_generator(work, language):
    program = signatures.generate(1, language, 30)
    build(work, program.text, "gcc -O0", program.file_name, *signatures.FLAGS[language])
    seen = signatures.gdb_calls(work, program, "prog")
    pairs = [(text, {**call.arguments, "result": call.result}[name])
             for call in program.calls for name, text in seen[call.name].items()]
    assert len(pairs) > 80
    assert [pair for pair in pairs if pair[1] not in (pair[0], None)] == []
