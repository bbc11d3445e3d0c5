"""A name that no format may take for markup, and how each should show it."""
import os
import re

from support.trace_writer import FIRST, Trace, counters

HOSTILE = b"=1+\"a\",'<b>]]>&;\n\x1b[2J\xc2\x9b\xe2\x80\xae\xff\xc3\xa9\\ 12"
AS_JSON = "=1+\"a\",'<b>]]>&;\n\x1b[2J\x9b\u202e\\xff\xe9\\ 12"
AS_TEXT = "=1+\"a\",'<b>]]>&;\\x0a\\x1b[2J\\u009b\\u202e\\xff\xe9\\ 12"


def write_named_trace(work, name):
    """A trace in which the function, its file and module, the thread and the command are `name`."""
    literal = "".join(f"\\{byte:03o}" for byte in name[:200])
    program = work.build("analyzer/named.c", f'-DSOURCE_NAME="{literal}"',
                         "-Wl,--build-id=0x12345678",
                         build="gcc -O0", hooks=(), link=())
    address = int(re.search(r"(\w+) T renamed", work.run("nm", program).stdout)[1], 16)
    module = program.with_name(os.fsdecode(name[:200]))
    work.run("objcopy", "--redefine-sym", os.fsdecode(b"renamed=" + name), program, module)
    trace = Trace(flags=FIRST, arguments=(name, name))
    trace.thread(name=name[11:27]).call(0, address, counters(3, 3000), hook=address + 1,
                                        module=trace.module(bytes(module), b"\x12\x34\x56\x78"))
    trace.write(work)
