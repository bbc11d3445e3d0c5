"""Redis as a workload: built from Debian's source package, and driven by redis-benchmark."""
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Iterator, Sequence

from .common import Choices, Word, run

REQUESTS_IN_A_ROUND = 1000
COMMANDS = "set,get,incr,lpush,lpop,sadd,hset,zadd,lrange_100"


def find_source(scratch: Path) -> Path | None:
    """The user's, or else fetched once. That needs a deb-src line in apt's sources."""
    if Choices.redis_source:
        return Choices.redis_source
    where = scratch / "redis-source"
    where.mkdir(exist_ok=True)
    if not any(where.glob("redis-*/src")) and shutil.which("apt-get"):
        subprocess.run(["apt-get", "source", "redis"], cwd=where, capture_output=True)
    return next((found.parent for found in where.glob("redis-*/src")), None)


def build(source: Path, compiler: Sequence[Word], settings: dict[str, str], where: Path) -> Path:
    """Objects are kept; linking again picks up a new cprof."""
    if not where.exists():
        shutil.copytree(source, where, ignore=shutil.ignore_patterns(
            "*.[oad]", ".make-*", "Makefile.dep", "jemalloc", "tests"))
    (server := where / "src/redis-server").unlink(missing_ok=True)
    run(["make", "-C", "src", f"-j{os.cpu_count()}", "MALLOC=libc", "USE_SYSTEMD=no",
         "CC=" + " ".join(map(str, compiler)), server.name], where, settings)
    return server


def drive(socket: Path, rounds: int, failures: list[str]) -> None:
    deadline = time.monotonic() + 30
    while not socket.exists() and time.monotonic() < deadline:
        time.sleep(0.001)
    load: list[Word] = ["-n", rounds * REQUESTS_IN_A_ROUND, "-t", COMMANDS, "-P", 32, "-r", 10_000]
    for command in (["redis-benchmark", "-s", socket, "-q", *load],
                    ["redis-cli", "-s", socket, "shutdown", "nosave"]):
        client = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        if client.returncode != 0:
            failures.append(f"{command[0]} failed:\n{client.stderr}")


@contextmanager
def clients(rounds: int) -> Iterator[list[Word]]:
    """Gives a server's arguments. Once it listens, it is sent its load, and then told to end."""
    failures: list[str] = []
    with tempfile.TemporaryDirectory() as directory:  # a socket's path must be short
        socket = Path(directory) / "socket"
        driver = Thread(target=drive, args=(socket, rounds, failures), daemon=True)
        driver.start()
        yield ["--port", 0, "--unixsocket", socket, "--save", ""]
        driver.join()
    if failures:
        raise SystemExit(failures[0])
