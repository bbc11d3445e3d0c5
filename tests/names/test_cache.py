"""The copies of binaries that `cprof run` keeps, so that a rebuild costs a trace nothing."""
import os
import re
import shutil
import subprocess

import pytest

from support import PREFIX, TESTS, environment
from support.builds import made_once
from support.control import CPROF
from support.needs import need, need_perf_events
from support.runs import AS_USER, IS_ROOT, STATIC, mode_of, open_workspace

SOURCE = TESTS / "programs/names/versioned.c"
WORK_LINE = 1 + next(number for number, line in enumerate(SOURCE.read_text().splitlines())
                     if "static void WORK" in line)
LIBRARY = ("-DPLUGIN", "-shared", "-fPIC")
MB = 1 << 20


def build(work, name, *flags, output="prog", **how):
    return work.build(SOURCE, f"-DWORK={name}", "-Wl,--build-id", *flags, output=output, **how)


@pytest.fixture
def built(work, tmp_path_factory):
    """Copies an old and a new build of a program and of a library into the workspace."""
    def fill(shared):
        for age in ("old", "new"):
            build(shared, f"{age}_work", output=age)
            build(shared, f"{age}_step", *LIBRARY, output=f"{age}.so")
    shutil.copytree(made_once(tmp_path_factory, "versions", fill), work.path, dirs_exist_ok=True)
    work.run("cp", "old", "prog")
    work.run("cp", "old.so", "lib.so")


def rebuild(work):
    """In place, so that a link to the old file would change too."""
    work.run("cp", "new", "prog")
    work.run("cp", "new.so", "lib.so")


def entry_of(work, cache_home, path):
    build_id = re.search(r"Build ID: (\w+)", work.run("readelf", "-n", path).stdout)[1]
    return cache_home / "cprof" / f"{build_id}.elf"


def knows(profile, name, calls):
    function = profile[name]
    return function["calls"] == calls and function["file"] == str(SOURCE) and \
        abs(function["line"] - WORK_LINE) <= 1


@pytest.mark.parametrize("options", ["", "--light", "--time samples", "--time none", "--heap",
                                     "--timeline", "-o trace.bin.gz"])
def test_names_and_lines_outlive_a_rebuild(work, built, options):
    work.run(CPROF, "run", *options.split(), "--", "sh", "-c", "./prog ./lib.so; cp new prog")
    rebuild(work)
    profile = work.profile("trace.bin.gz" if "gz" in options else "trace.bin")
    assert knows(profile, "old_work", 3) and knows(profile, "old_step", 5)
    assert not [warning for warning in profile.data["warnings"] if "--symbols" in warning]


@pytest.mark.parametrize("link", [(), ("-static",)], ids=["dynamic", "static"])
def test_a_program_without_hooks(work, built, link):
    """A static one has only the sampler to keep it, which `cprof run` waits for."""
    need_perf_events()
    build(work, "old_work", "-DROUNDS=60000000", hooks=(), link=link)
    build(work, "old_step", "-DROUNDS=60000000", *LIBRARY, hooks=(), link=(), output="lib.so")
    script = ["sh", "-c", "./prog ./lib.so; cp new.so lib.so; cp new prog"]
    work.run(CPROF, "run", "--", *(["./prog"] if link else script))
    rebuild(work)
    assert {"old_work", "old_work" if link else "old_step"} <= set(work.profile().calls)


def test_a_sampler_that_comes_too_late_does_not_take_the_new_build_for_the_old(work):
    need_perf_events()
    for name in ("old", "new"):
        build(work, f"{name}_work", "-DROUNDS=5000000", hooks=(), link=(), output=name)
    script = """sampler=$((0x${CPROF_SAMPLER%%:*}))
                kill -STOP $sampler; ./old; sleep 0.02; cp new old; kill -CONT $sampler"""
    work.run(CPROF, "run", "--", "sh", "-c", script)
    profile = work.profile()
    assert "new_work" not in profile.calls and profile["[unknown]"]["self_ns"] > 0


def test_a_diff_across_a_rebuild(work, built):
    work.run(CPROF, "run", "-o", "old.bin", "--", "./prog")
    rebuild(work)
    work.run(CPROF, "run", "-o", "new.bin", "--", "./prog")
    done = work.analyze("diff", "--metric", "calls", "old.bin", "new.bin")
    assert "old_work" in done.stdout and "new_work" in done.stdout
    assert "rebuilt" not in done.stdout + done.stderr


@pytest.mark.parametrize("flags, how", [(["-Wl,--build-id=none"], {}), ([], {"link": STATIC})],
                         ids=["no build id", "static"])
def test_other_kinds_of_program(work, flags, how):
    build(work, "old_work", *flags, **how)
    work.run(CPROF, "run", "--", "./prog")
    build(work, "new_work", *flags, **how)
    assert knows(work.profile(), "old_work", 3)


def test_a_debug_file_is_kept_with_its_binary(work, built):
    work.run("objcopy", "--only-keep-debug", "old", "prog.debug")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog")
    work.run(CPROF, "run", "--", "./prog")
    rebuild(work)
    work.run("objcopy", "--only-keep-debug", "new", "prog.debug")
    assert knows(work.profile(), "old_work", 3)


@pytest.mark.parametrize("order", [("stripped", "prog"), ("prog", "stripped")], ids="-".join)
def test_a_stripped_copy_does_not_displace_the_whole_one(work, built, order):
    work.run("strip", "old", "-o", "stripped")
    for program in order:
        work.run(CPROF, "run", "--", f"./{program}")
    rebuild(work)
    assert knows(work.profile(), "old_work", 3)


@pytest.mark.parametrize("way", ["memory", "unlinked"])
def test_a_library_without_a_file_is_found_by_its_build_id(work, built, way):
    work.run("./prog", f"{way}:lib.so")
    assert "unpacked is missing" in work.profile().data["warnings"][0]
    assert knows(work.profile("--symbols", ".", "trace.bin"), "old_step", 5)

    work.run(CPROF, "run", "--", "./prog", f"{way}:lib.so")
    rebuild(work)
    assert knows(work.profile(), "old_step", 5)


def test_a_source_that_changed_with_the_rebuild_is_noted(work):
    shutil.copy(SOURCE, work.path / "app.c")
    (work.path / "edited.c").write_text("// One more line.\n" + SOURCE.read_text())
    work.build(work.path / "app.c", "-DWORK=step")
    work.run(CPROF, "run", "--", "./prog")
    view = ("--view", "source", "--function", "step", "trace.bin")
    assert "changed after the run" not in " ".join(work.analyze(*view).stdout.split())
    (work.path / "edited.c").rename(work.path / "app.c")
    work.build(work.path / "app.c", "-DWORK=step")
    assert "changed after the run" in " ".join(work.analyze(*view).stdout.split())


def test_the_cache_is_private_and_holds_only_what_is_needed(work, built, cache_home):
    (cache_home / "cprof").mkdir(parents=True, mode=0o755)
    work.run(CPROF, "run", "--", "sh", "-c", "./prog; ls")
    entry = entry_of(work, cache_home, "prog")
    assert mode_of(entry.parent) == 0o700 and mode_of(entry) == 0o600
    assert entry.read_bytes() == (work.path / "prog").read_bytes()
    for path in ("lib.so", shutil.which("sh"), shutil.which("ls"), "/usr/bin/env"):
        assert not entry_of(work, cache_home, path).exists()
    libc = re.search(r"\S+/libc\.so\S+", work.run("ldd", "prog").stdout)[0]
    assert not entry_of(work, cache_home, libc).exists()

    inode = entry.stat().st_ino
    work.run(CPROF, "run", "--", "./prog")
    assert entry.stat().st_ino == inode


def test_a_cache_that_others_can_write_is_not_read(work, built, cache_home):
    work.run(CPROF, "run", "--", "./prog")
    rebuild(work)
    (cache_home / "cprof").chmod(0o777)
    assert "prog was rebuilt" in work.profile().data["warnings"][0]


def test_a_damaged_entry_is_refused_and_then_replaced(work, built, cache_home):
    work.run(CPROF, "run", "--", "./prog")
    entry = entry_of(work, cache_home, "prog")
    shutil.copy(work.path / "new", entry)
    entry.with_suffix(".elf.part").write_bytes(b"x" * MB)
    rebuild(work)
    assert "prog was rebuilt" in work.profile().data["warnings"][0]
    work.run(CPROF, "run", "--", "./old")
    assert entry.read_bytes() == (work.path / "old").read_bytes()
    assert not list(entry.parent.glob("*.part"))


def test_it_can_be_turned_off(work, built, cache_home):
    work.run(CPROF, "run", "--no-cache", "--", "./prog")
    work.run("./prog")
    assert not cache_home.exists()


def test_the_least_recently_used_go_first(work, cache_home):
    entries = [entry_of(work, cache_home, build(work, name, "-DBALLAST=400000", output=name))
               for name in "abc"]
    for age, name in enumerate("aba"):
        work.run(CPROF, "run", "--", f"./{name}", CPROF_CACHE_MB=1)
        if age < 2:
            os.utime(entries[age], (age, age))
    notes = cache_home / "cprof/notes.txt"
    notes.write_text("not an entry")
    os.utime(notes, (0, 0))
    work.run(CPROF, "run", "--", "./c", CPROF_CACHE_MB=1)
    assert [entry.exists() for entry in entries] == [True, False, True] and notes.exists()

    large = entry_of(work, cache_home, build(work, "d", "-DBALLAST=600000"))
    work.run(CPROF, "run", "--", "./prog", CPROF_CACHE_MB=1)
    assert not large.exists() and entries[0].exists()


def test_the_number_of_entries_is_bounded(work, built, cache_home):
    (cache_home / "cprof").mkdir(parents=True)
    for number in range(2100):
        (cache_home / f"cprof/{number:08x}.elf").touch()
        os.utime(cache_home / f"cprof/{number:08x}.elf", (number, number))
    work.run(CPROF, "run", "--", "./prog")
    left = sorted(path.name for path in cache_home.glob("cprof/????????.elf"))
    assert len(list(cache_home.glob("cprof/*"))) == 2000
    assert left == [f"{number:08x}.elf" for number in range(2100 - len(left), 2100)]


def test_many_runs_at_once(work, cache_home):
    program = build(work, "step", f"-DBALLAST={8 * MB}")
    runs = [subprocess.Popen([CPROF, "run", "-o", f"{number}.bin", "--", "./prog"], cwd=work.path,
                             env=environment(), stdout=subprocess.PIPE, text=True)
            for number in range(12)]
    assert [int(run.communicate()[0]) for run in runs] == [run.pid for run in runs]
    assert entry_of(work, cache_home, program).read_bytes() == program.read_bytes()
    assert not list(cache_home.glob("cprof/*.part"))


def test_it_is_under_the_home_by_default(work, built):
    work.run(CPROF, "run", "--", "./prog", HOME=work.path, XDG_CACHE_HOME="relative")
    rebuild(work)
    assert mode_of(work.path / ".cache/cprof") == 0o700 and not (work.path / "relative").exists()
    assert "old_work" in work.analyze("trace.bin", HOME=work.path, XDG_CACHE_HOME="").stdout


@pytest.mark.parametrize("home", ["missing", "prog", "/proc", ""])
def test_a_home_that_cannot_hold_it_is_harmless(work, built, home):
    done = work.run(CPROF, "run", "--", "./prog", HOME=home and work.path / home,
                    XDG_CACHE_HOME="")
    assert done.stderr == "" and knows(work.profile(), "old_work", 3)
    assert not (work.path / "missing").exists()


def test_a_limit_on_file_sizes_is_harmless(work, cache_home):
    program = build(work, "step", f"-DBALLAST={8 * MB}")
    done = work.run("prlimit", f"--fsize={4 * MB}", CPROF, "run", "--", "./prog")
    assert done.stderr == "" and not entry_of(work, cache_home, program).exists()
    assert work.profile().calls["step"] == 3


def test_a_full_disk_is_harmless(work, built):
    need("strace")
    calls = "copy_file_range,sendfile"
    done = work.run("strace", "-o", "calls", "-e", f"trace={calls}", "-e",
                    f"inject={calls}:error=ENOSPC", CPROF, "run", "--", "./prog",
                    XDG_CACHE_HOME=work.path)
    assert "INJECTED" in (work.path / "calls").read_text()
    assert done.stderr == "" and not list(work.path.glob("cprof/*"))


def test_each_user_keeps_to_their_own(work):
    if not IS_ROOT:
        pytest.skip("only root can take the part of two users")
    with open_workspace(build(work, "step", link=STATIC)) as shared:
        for part in ("bin/cprof", "lib/libcprof.so.1"):
            (shared.path / part).parent.mkdir()
            shutil.copy(PREFIX / part, shared.path / part)
        home = shared.path / "home"
        shared.run(*AS_USER, "mkdir", home)
        run = ("bin/cprof", "run", "-o", "%p.bin", "--")
        shared.run(*run, "./prog", HOME=home, XDG_CACHE_HOME="")
        assert not list(home.iterdir())
        shared.run(*AS_USER, *run, "./prog", HOME=home, XDG_CACHE_HOME="")
        entry = entry_of(work, home / ".cache", "prog")
        entry.unlink()
        shared.run(*run, "./prog", HOME=home, XDG_CACHE_HOME="")
        shared.run("./prog", CPROF_CACHE=entry.parent)
        assert not entry.exists()
