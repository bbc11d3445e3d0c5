"""Reads the command that a text report ends with, and pastes it into a shell."""
import re

from support import SANITIZED_ANALYZER


def next_command(report):
    return re.search(r"^Next, .*:\n  (.*)\n\Z", report, re.M)[1]


def paste(work, command):
    """What the command prints."""
    trace = "" if re.search(r"\.(bin|cprof)'?$| \.$", command) else " trace.bin"
    command = re.sub(r"^cprof report(.*)", lambda match: f"{SANITIZED_ANALYZER}{match[1]}{trace}",
                     command)
    return work.run("bash", "-c", command).stdout
