"""Each way of getting cprof ends with the main job and light mode, run outside the checkout."""
import os
import re
import shlex
import shutil
import stat
import tarfile

import pytest

from support.builds import (PLAIN_MAKE, WITH_LIBDWARF2, check_every_part, check_light_mode,
                            check_main_job, check_project, copy_build, copy_project, made_once,
                            make, plain_compiler)
from support.needs import need, need_libdwarf2
from support import ANALYZER, PREFIX, ROOT

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
NAME = f"cprof-{VERSION}"
USES_LIBDWARF = "analyzer/(elf|dwarf|symbols)/"


def files_in(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


@pytest.fixture
def built(work):
    return copy_build(work.path / "built")


@pytest.fixture
def release(tmp_path_factory):
    """Holds the tarball, and a git repository of its files."""
    def fill(work):
        make(work, "dist", f"BUILD={work.path}")
        work.run("tar", "xf", f"{NAME}.tar.gz")
        (work.path / NAME).rename(work.path / "repository")
        for command in ("init", "add --all", "commit -m Release", "tag release"):
            work.run("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=",
                     *command.split(), GIT_CONFIG_GLOBAL="/dev/null")
    return made_once(tmp_path_factory, "release", fill)


@pytest.fixture
def cached(release):
    """Settings under which all builds from the release share one unoptimized compilation."""
    need("cc", "ccache")
    compiler = shutil.which("cc")
    return {"CC": f"ccache {compiler}", "CFLAGS": "-O0", "CCACHE_DIR": release / "ccache",
            "CCACHE_DEPEND": 1, "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime"}


def test_uninstall_removes_just_what_install_added(work, built):
    prefix = work.path / "my tools"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin").chmod(0o2775)
    (prefix / "bin/other").touch()
    for _ in range(2):
        work.run("sh", "-c", 'umask 077; exec "$@"', "sh", "make", "-C", ROOT, "install", built,
                 f"PREFIX={prefix}", **PLAIN_MAKE)
    assert files_in(prefix) == files_in(PREFIX) | {"bin/other"}
    assert stat.S_IMODE((prefix / "bin").stat().st_mode) == 0o2775
    assert all(path.stat().st_mode & 0o444 == 0o444 for path in prefix.rglob("*"))

    flags = work.run("pkg-config", "--cflags", "--libs", f"cprof >= {VERSION}",
                     PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
    check_main_job(work, prefix / "bin/cprof-analyze", "cc", *shlex.split(flags))
    check_every_part(work, prefix / "bin")

    make(work, "uninstall", f"BUILD={work.path}/never-built", f"PREFIX={prefix}")
    assert files_in(prefix) == {"bin/other"}
    assert not list(prefix.rglob("cprof*"))


def test_each_directory_can_be_chosen_and_staged(work, built):
    chosen = {"prefix": "/opt/p", "bindir": "/opt/commands", "libdir": "/opt/p/lib/64",
              "includedir": "/opt/headers", "datadir": "/opt/data", "mandir": "/opt/pages",
              "docdir": "/opt/manual"}
    stage = work.path / "stage"
    settings = [built, f"DESTDIR={stage}", *(f"{name}={chosen[name]}" for name in chosen)]
    make(work, "install-strip", *settings)
    assert files_in(stage / "opt") >= {
        "commands/cprof-analyze", "p/lib/64/libcprof.so.1", "p/lib/64/pkgconfig/cprof.pc",
        "p/lib/64/cmake/cprof/cprofConfig.cmake", "headers/cprof.h", "pages/man1/cprof-cc.1",
        "data/bash-completion/completions/cprof-analyze", "manual/docs/installing.md"}
    assert not [file for file in files_in(stage) if bytes(stage) in (stage / file).read_bytes()]
    assert ".symtab" not in work.run("readelf", "-S", "stage/opt/commands/cprof-analyze").stdout
    binaries = [stage / file for file in files_in(stage)
                if (stage / file).read_bytes().startswith((b"\x7fELF", b"!<arch>"))]
    assert ".debug_info" not in work.run("readelf", "-SW", *binaries).stdout
    found = work.run("pkg-config", "--cflags-only-I", "--libs-only-L", "cprof",
                     PKG_CONFIG_PATH=stage / "opt/p/lib/64/pkgconfig").stdout.split()
    assert [os.path.normpath(flag[2:]) for flag in found] == ["/opt/headers", "/opt/p/lib/64"]

    commands = stage / "opt/commands"
    check_main_job(work, commands / "cprof-analyze", commands / "cprof-cc")
    check_every_part(work, commands)
    # The names in capitals must mean the same directories as GNU's.
    make(work, "uninstall", *settings[:2], *(f"{name.upper()}={chosen[name]}" for name in chosen))
    assert files_in(stage) == set()


def test_deb(work, built):
    package = make(work, "deb", built, DEBFULLNAME="Test", DEBEMAIL="test@localhost").split()[-1]
    fields = dict(re.findall(r"^(\S+): (.*)", work.run("dpkg-deb", "-f", package).stdout, re.M))
    assert (fields["Package"], fields["Version"]) == ("cprof", VERSION)
    assert fields["Maintainer"] == "Test <test@localhost>"
    assert {"libc6", "libelf1"} <= set(re.split("(?:t64)?[, ]+", fields["Depends"]))

    # Into a root of its own, where dpkg knows of none of the dependencies.
    root = work.path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-not-root,bad-path,depends",
            "--path-include=*"]
    work.run(*dpkg, "--install", package)
    assert work.run(*dpkg, "--verify", "cprof").stdout == ""
    triplet = work.run("cc", "-print-multiarch").stdout.strip()
    assert files_in(root / "usr") - {"share/doc/cprof/changelog.gz"} == {
        re.sub("^lib/", f"lib/{triplet}/", file) + ".gz" * file.startswith("share/man/")
        for file in files_in(PREFIX)}
    check_main_job(work, root / "usr/bin/cprof-analyze",
                   *plain_compiler(root / "usr", f"lib/{triplet}"))
    check_every_part(work, root / "usr/bin")
    work.run(*dpkg, "--purge", "cprof")
    assert files_in(root / "usr") == set()


def test_tarball(work, release, cached):
    """With libdwarf 2.x. Without it, all else is checked before the test is skipped."""
    tarball = release / f"{NAME}.tar.gz"
    with tarfile.open(tarball) as archive:
        assert {name.split("/")[0] for name in archive.getnames()} == {NAME}
        assert not [name for name in archive.getnames() if re.search("/build/|node_modules", name)]
    work.run("tar", "xf", tarball)
    prefix = work.path / "prefix"
    make(work, "install", "dist", f"PREFIX={prefix}", source=NAME, **cached, **WITH_LIBDWARF2)
    assert (work.path / NAME / "build" / tarball.name).read_bytes() == tarball.read_bytes()
    made = {file for file in files_in(work.path / NAME / "build")
            if not file.startswith(("obj/", NAME))}
    manual = {f"share/doc/cprof/{file}" for file in files_in(work.path / NAME)
              if file.startswith(("docs/", "examples/", "README", "CHANGELOG"))}
    shutil.rmtree(work.path / NAME)
    assert made | manual <= files_in(prefix) == files_in(PREFIX)
    analyzer = prefix / "bin/cprof-analyze"
    check_main_job(work, analyzer, *plain_compiler(prefix))
    check_every_part(work, prefix / "bin")
    need_libdwarf2()
    assert "libdwarf.so.2" in work.run("readelf", "-d", analyzer).stdout


def test_a_missing_library_is_named_before_anything_is_compiled(work):
    done = work.run("make", "-s", "-j2", "-C", ROOT, "analyzer", f"BUILD={work.path}",
                    "LIBDWARF_LIBS=-labsent", status=2, **PLAIN_MAKE)
    assert "needs libdwarf" in done.stderr and "scripts/setup build" in done.stderr
    assert [file for file in files_in(work.path) if re.search(USES_LIBDWARF, file)] == []


def test_an_old_glibc_is_named_before_the_runtime_is_compiled(work):
    (work.path / "features.h").write_text(
        "#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 33\n")
    done = work.run("make", "-s", "-j2", "-C", ROOT, "runtime", f"BUILD={work.path}/build",
                    f"CPPFLAGS=-I{work.path}", status=2, **PLAIN_MAKE)
    assert "needs glibc 2.34 or later" in done.stderr and "for glibc 2.33." in done.stderr
    assert "error:" not in done.stderr and not (work.path / "build/obj/runtime").exists()


def test_clone_and_its_demo(work, release, cached):
    work.run("git", "clone", f"file://{release}/repository", "clone")
    assert "anagrams.c:" in work.run("clone/scripts/demo", **cached, **PLAIN_MAKE).stdout
    assert ">main<" in (work.path / "clone/build/demo/flame.svg").read_text()
    assert work.run("git", "-C", "clone", "status", "--porcelain").stdout == ""
    build = work.path / "clone/build"
    check_main_job(work, build / "bin/cprof-analyze", *plain_compiler(build))
    check_light_mode(work, build / "bin")


def test_fetch_content(work, release, cached):
    copy_project(work, "cmake")
    with open(work.path / "CMakeLists.txt", "a") as file:
        file.write(f"""
            include(FetchContent)
            FetchContent_Declare(cprof GIT_REPOSITORY file://{release}/repository GIT_TAG release)
            FetchContent_MakeAvailable(cprof)
            cprof_instrument(app shapes plugin)
            target_link_libraries(app cprof::heap cprof::locks)
            add_custom_target(flame COMMAND app $<TARGET_FILE:plugin>
                                    COMMAND cprof::analyze trace.bin -o flame.svg)""")
    work.run("cmake", "-B", "my build", "-GNinja", "-DCPROF_CFLAGS=-O0",
             "-DCMAKE_C_COMPILER_LAUNCHER=ccache", CC=shutil.which("cc"))
    work.run("ninja", "-C", "my build", "flame", **cached)
    assert "plugin_step" in (work.path / "my build/flame.svg").read_text()
    assert check_project(work, "my build/app", "my build/plugin.so")["main"]["alloc_count"] > 0


def test_external_project_builds_the_runtime_without_libdwarf(work, release, cached):
    """Any use of the analyzer's libraries would fail."""
    (work.path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(outer NONE)
        include(ExternalProject)
        ExternalProject_Add(cprof GIT_REPOSITORY file://{release}/repository GIT_TAG release
            CMAKE_ARGS -DCMAKE_INSTALL_PREFIX={work.path}/prefix -DCPROF_ANALYZER=OFF
                       -DCPROF_CFLAGS=-O0)""")
    work.run("cmake", "-B", "build", **PLAIN_MAKE)
    work.run("cmake", "--build", "build", SYMBOLS_CFLAGS="--absent", SYMBOLS_LIBS="--absent",
             **cached, **PLAIN_MAKE)
    prefix = work.path / "prefix"
    assert files_in(prefix) == {file for file in files_in(PREFIX)
                                if "cprof-analyze" not in file and "share/doc" not in file}
    included = "".join(path.read_text() for path in (work.path / "build").rglob("obj/**/*.d"))
    assert "runtime/hot" in included and not re.search(USES_LIBDWARF, included)
    check_main_job(work, ANALYZER, *plain_compiler(prefix))
    check_every_part(work, prefix / "bin", ANALYZER)
