"""Starts the describer as `cprof run --watch` does, and speaks its protocol."""
import socket
import struct
import subprocess
import uuid
from collections import namedtuple

from support import SANITIZED_ANALYZER, TIMEOUT, environment

KEY = "0123456789abcdef" * 2
NOWHERE, REGISTER, VECTOR, STACK, CONSTANT = range(5)

Place = namedtuple("Place", "kind number offset")
Parameter = namedtuple("Parameter", "name type_name type size flags enumerators places")
Signature = namedtuple("Signature", "arguments result exits has_more entry_site")


def parse_signature(data):
    def text(offset):
        return data[offset:data.index(0, offset)].decode(errors="replace")

    def places(offset):
        return [Place(*struct.unpack_from("<BB6xq", data, at)) for at in (offset, offset + 16)]

    def parameter(offset):
        kind, size, flags = data[offset:offset + 3]
        name, type_name, first, count = struct.unpack_from("<4H", data, offset + 4)
        pairs = [struct.unpack_from("<QH", data, first + 16 * index) for index in range(count)]
        return Parameter(text(name), text(type_name), kind, size, flags,
                         {text(name): value for value, name in pairs}, places(offset + 16))

    size, count, has_result, exit_count, has_more, entry_site = struct.unpack_from("<I4BQ", data)
    assert size == len(data) <= 1 << 16 and size % 8 == 0
    parameters = [parameter(16 + 48 * index) for index in range(count + has_result)]
    starts = [16 + 48 * len(parameters) + 40 * index for index in range(exit_count)]
    exits = {struct.unpack_from("<Q", data, start)[0]: places(start + 8) for start in starts}
    return Signature(parameters[:count], parameters[count] if has_result else None, exits,
                     bool(has_more), entry_site)


def request(path, address, build_id=b"", key=KEY):
    return struct.pack("<32sQI36s", key.encode(), address, len(build_id),
                       build_id) + bytes(path) + b"\0"


class Describer:
    """A context manager. `program` stands for the profiled program, and ends with its input."""

    def __init__(self, analyzer=SANITIZED_ANALYZER, **settings):
        self.name = f"cprof-test-{uuid.uuid4().hex}"
        self.program = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind("\0" + self.name)
            listener.listen(64)
            self.server = subprocess.Popen(
                [analyzer, "describe-arguments", str(self.program.pid)], stdin=listener,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                env=environment(CPROF_DESCRIBER=f"{self.name}:{KEY}", **settings))
        self.client = self.connect()

    def connect(self):
        client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        client.connect("\0" + self.name)
        client.settimeout(TIMEOUT)
        return client

    def exchange(self, message):
        self.client.send(message)
        return self.client.recv(1 << 17)

    def ask(self, path, address, build_id=b""):
        """The signature, or None."""
        answer = self.exchange(request(path, address, build_id))
        assert answer, "the describer closed the connection"
        return parse_signature(answer) if len(answer) > 1 else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.program.stdin.close()
        self.program.wait()
        output = self.server.communicate(timeout=TIMEOUT)[0]
        assert (self.server.returncode, output.decode()) == (0, "")
