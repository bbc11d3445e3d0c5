"""Which files a page, or the source view, copies text from."""
import shutil

import pytest

from support.kitchen import Kitchen
from support import Workspace
from support.trace_writer import counters

CODE = "/* a header */\n#pragma once\nint MARKER;\n"


@pytest.fixture
def home(work):
    """The reader's directory. `work` is the one above it."""
    (work.path / "home").mkdir()
    (work.path / "away").mkdir()
    return Workspace(work.path / "home")


def record(work, *files):
    """A run in work/build whose functions claim to be in `files`, and its pack."""
    build = Workspace(work.path / "build")
    build.path.mkdir()
    (build.path / "main.c").write_text(
        "".join(f"void f{index}(void);\n" for index in range(len(files))) + "int main(void) {"
        + "".join(f"f{index}();" for index in range(len(files))) + "}\n"
        + "".join(f'#line 1 "{file}"\nvoid f{index}(void) {{}}\n'
                  for index, file in enumerate(files)))
    build.run(build.build(build.path / "main.c", build="gcc -O0"))
    build.analyze("pack", "trace.bin", "-o", "../theirs.cprof")


def write(path, text=CODE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def shown(place, profile, *options):
    """Whether the marker is shown. The two pages and the view must agree."""
    commands = [["--format=html", profile], ["diff", "--format=html", profile, profile],
                ["--view=source", "--limit=0", profile]]
    (answer,) = {"MARKER" in place.analyze(*command, *options).stdout for command in commands}
    return answer


@pytest.mark.parametrize("name, text", [
    ("notes.txt", CODE), (".env", "MARKER=1\n"), ("id_rsa", "-----BEGIN\nMARKER\n"),
    ("credentials", "# include these\n#if you must\nMARKER\n"), ("settings.py", CODE),
    ("key.pem", CODE), ("keys.json.in", CODE), ("data.c", "MARKER\n\0\n"),
])
def test_only_source_code_is_shown(work, home, name, text):
    record(work, write(home.path / name, text))
    for profile in "../theirs.cprof", "../build/trace.bin":
        assert not shown(home, profile)
    message = home.analyze("../theirs.cprof", "-o", "page.html").stderr
    assert f"left out 1 file that is not source code: {home.path / name}. " in message
    write(home.path / "copy.c")
    (home.path / name).rename(home.path / "moved")
    assert shown(home, "../theirs.cprof", f"--source-map={home.path / name}=copy.c")


def test_every_kind_of_source_is_embedded(work, home):
    names = ["a.c", "a.C", "a.cpp", "a.c++", "a.hpp", "a.inc", "a.tcc", "a.def", "a.f", "a.F90",
             "a.S", "a.asm", "a.y", "a.l", "a.yy", "a.cu", "config.h.in", "v1.2/vector"]
    record(work, *(write(home.path / name, CODE + f"int is_{index}_here;\n")
                   for index, name in enumerate(names)))
    done = home.analyze("../theirs.cprof", "--format=html")
    assert [name for index, name in enumerate(names) if f"is_{index}_here" not in done.stdout] == []
    assert f"embedded 18 source files in the page: 18 from {home.path}." in done.stderr
    assert home.analyze("../theirs.cprof", "--format=html", "--no-source").stderr == ""


@pytest.mark.parametrize("named", ["away/secret.c", "home/../away/secret.c", "home/link.c",
                                   "home/door/secret.c", "home2/secret.c"])
def test_a_pack_reaches_no_file_outside(work, home, named):
    secret = write(work.path / "away/secret.c")
    write(work.path / "home2/secret.c")
    (home.path / "link.c").symlink_to(secret)
    (home.path / "door").symlink_to(secret.parent)
    record(work, f"{work.path}/{named}")
    assert not shown(home, "../theirs.cprof")
    assert shown(work, "theirs.cprof")
    directory = (work.path / named).resolve().parent
    assert shown(home, "../theirs.cprof", "--source-map", f"{directory}={directory}")
    message = home.analyze("../theirs.cprof", "../build/trace.bin", "-o", "page.html").stderr
    assert "embedded 0 source files" in message and "2 files outside the current" in message


def test_no_rule_or_system_directory_is_a_way_out(work, home):
    secret = write(work.path / "away/secret.c")
    (home.path / "link.c").symlink_to(write(home.path / "notes.txt"))
    record(work, "/old/../away/secret.c", f"/usr/include/../..{secret}", home.path / "link.c")
    assert not shown(home, "../theirs.cprof", "--source-map=/old=.")


def test_system_headers_count(work, home):
    (vector,) = [word for word in work.run("g++", "-M", "-include", "vector", "-xc++",
                                           "/dev/null").stdout.split() if word.endswith("/vector")]
    record(work, vector, "/usr/include/stdio.h")
    done = home.analyze("../theirs.cprof", "--format=html")
    assert "2 source files in the page: 2 from /usr/include." in done.stderr
    assert "Free Software Foundation" in done.stdout
    assert f"--source-map {work.path}/build={work.path}/build" in done.stderr


def test_ones_own_trace_may_have_its_sources_anywhere(work, home):
    record(work, write(work.path / "away/own.c"))
    assert shown(home, "../build/trace.bin")
    done = home.analyze("diff", "../theirs.cprof", "../build/trace.bin", "--format=html")
    assert "MARKER" in done.stdout and f"1 from {work.path}/away" in done.stderr


def test_a_trace_that_came_with_its_binary_is_held_to_a_packs_rules(work, home):
    record(work, write(work.path / "away/secret.c"))
    (work.path / "build").rename(work.path / "sent")
    assert not shown(home, "../sent/trace.bin", "--symbols=../sent")
    shutil.copytree(work.path / "sent", work.path / "build")
    assert not shown(home, "../build/trace.bin")
    assert shown(work, "build/trace.bin")


def test_a_date_in_the_future_does_not_make_a_trace_ones_own(work):
    kitchen = Kitchen(work)
    trace = kitchen.trace()
    kitchen.call(trace.thread(), 0, "main", counters(1, 1000))
    trace.write(work)
    assert "1 file outside the current" in work.analyze("trace.bin", "-o", "page.html").stderr


def test_a_page_does_not_tell_whether_a_file_exists(work, home):
    secret = write(work.path / "away/secret.c")
    record(work, secret)
    before = home.analyze("../theirs.cprof", "--format=html")
    secret.unlink()
    after = home.analyze("../theirs.cprof", "--format=html")
    assert before.stdout == after.stdout
    assert f"1 file that cannot be read: {secret}" in after.stderr
