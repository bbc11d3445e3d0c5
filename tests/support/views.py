"""Reads the text views, and a page's data."""
import json
import re


def view(work, name, *arguments, **settings):
    """What follows the header."""
    return work.analyze("--view", name, *arguments, "trace.bin", **settings).stdout.split(
        "\n\n", 1)[1]


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def page_data(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])
