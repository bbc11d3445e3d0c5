"""Reads the text views."""


def view(work, name, *arguments, **settings):
    """What follows the header."""
    return work.analyze("--view", name, *arguments, "trace.bin", **settings).stdout.split(
        "\n\n", 1)[1]


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]
