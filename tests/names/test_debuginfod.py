"""Debug files and executables from a debuginfod server on this machine."""
import shutil
import socket
import subprocess
import urllib.request
from contextlib import closing

import pytest

from support import ANALYZER, Profile, Workspace
from support.control import wait_for
from support.needs import need

PROGRAM = ("names/versioned.c", "-Wl,--build-id")


def listener():
    """It accepts connections, and never answers."""
    return closing(socket.create_server(("127.0.0.1", 0)))


def url_of(server):
    return f"http://127.0.0.1:{server.getsockname()[1]}"


def has_scanned(url, count):
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        metrics = direct.open(f"{url}/metrics", timeout=5).read().decode()
    except OSError:
        return False
    return f'scanned_files_total{{source="file"}} {count}\n' in metrics and \
        'thread_busy{role="scan"} 0\n' in metrics


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The server's URL, and the stripped program whose files it has. dwz has been over them."""
    need("debuginfod")
    work = Workspace(tmp_path_factory.mktemp("server"))
    files = work.path / "files"
    files.mkdir()
    for name in ("step", "other"):
        work.build(*PROGRAM, f"-DWORK={name}", output=name)
    work.run("dwz", "-m", files / "shared.debug", "-M", "/nowhere/shared.debug", "step", "other")
    work.run("objcopy", "--only-keep-debug", "step", files / "step.debug")
    work.run("strip", "step", "-o", files / "step")
    with listener() as free:
        url = url_of(free)
    with subprocess.Popen(["debuginfod", "-p", url.rpartition(":")[2], "-d", ":memory:", "-c1",
                           "-F", files], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: server.poll() is not None or has_scanned(url, 3))
            assert server.poll() is None
            yield url, files / "step"
        finally:
            server.kill()


def analyze(work, url, **settings):
    return Profile(work.analyze("--format", "json", "trace.bin", DEBUGINFOD_URLS=url, no_proxy="*",
                                DEBUGINFOD_CACHE_PATH=work.path / "fetched", **settings).stdout)


@pytest.fixture
def recorded(work, served):
    shutil.copy(served[1], work.path / "prog")
    work.run("./prog", CPROF_TIME="light")


@pytest.mark.parametrize("is_missing", [False, True], ids=["stripped", "missing"])
def test_names_and_lines_come_from_the_server(work, served, recorded, is_missing):
    if is_missing:
        (work.path / "prog").unlink()
    assert "step" not in work.profile().calls
    profile = analyze(work, served[0])
    assert profile.edges["main", "step"] == 3 and profile["step"]["file"].endswith("versioned.c")
    assert not profile.data["warnings"]
    fetched = [path.name for path in work.path.glob("fetched/*/*") if path.stat().st_size]
    assert sorted(fetched) == ["debuginfo", "debuginfo"] + ["executable"] * is_missing


def test_a_silent_server_is_waited_for_once(work, recorded):
    (work.path / "prog").unlink()
    with listener() as silent:
        profile = analyze(work, url_of(silent), DEBUGINFOD_TIMEOUT=1)
        silent.setblocking(False)
        asked = set()
        with pytest.raises(BlockingIOError):
            while True:
                with closing(silent.accept()[0]) as connection:
                    asked.add(connection.recv(4096).split(b"\r\n")[0])
    assert len(asked - {b""}) == 1
    assert sum("DEBUGINFOD_TIMEOUT" in warning for warning in profile.data["warnings"]) == 1


def test_a_server_that_is_down_is_named(work, recorded):
    with listener() as closed:
        url = url_of(closed)
    profile = analyze(work, url)
    assert "step" not in profile.calls and profile.calls.total() >= 4
    assert sum("DEBUGINFOD_URLS" in warning for warning in profile.data["warnings"]) == 1


@pytest.mark.parametrize("settings", [{}, {"DEBUGINFOD_URLS": " "}], ids=["unset", "blank"])
def test_without_a_server_its_library_is_not_loaded(work, recorded, settings):
    loaded = work.run(ANALYZER, "trace.bin", LD_DEBUG="files", **settings).stderr
    assert "libelf" in loaded and "debuginfod" not in loaded and "curl" not in loaded
