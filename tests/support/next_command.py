"""Reads the command that a text report ends with, and pastes it into a shell."""
import re

from support import SANITIZED_ANALYZER


def next_command(report):
    return re.search(r"^Next, .*:\n  (.*)\n\Z", report, re.M)[1]


def paste(work, command):
    """What the command prints. A report is made by the sanitized analyzer."""
    command = re.sub("^cprof report", str(SANITIZED_ANALYZER), command)
    return work.run("bash", "-c", command).stdout
