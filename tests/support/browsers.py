"""Tests in real browsers. Their scripts are in tests/browser, and need `npm ci`."""
import atexit
import functools
import json
import os
import select
import subprocess
from unittest import SkipTest

from support import ROOT, TESTS, TIMEOUT
from support.needs import need

DRIVER = ROOT / "node_modules/playwright-core"
CHROMIUM = os.environ.get("CHROMIUM", "chromium")
FIREFOX = os.environ.get("FIREFOX", "firefox-esr")


@functools.cache
def runner():
    """One for all the tests of this process, which share its browsers."""
    # A test's own cache is removed when that test ends.
    settings = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    process = subprocess.Popen(["node", TESTS / "browser/runner.mjs"], env=settings, text=True,
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(process.communicate)
    return process


def check_in_browsers(file, scenario, **expected):
    """Opens `file` in Chromium and in Firefox, and runs a scenario in each.

    The scenario "page.marks" is `export async function marks(page, expected)` in
    tests/browser/page.mjs. An error in the page, or a request for another file, fails it too.
    """
    need("node", DRIVER, CHROMIUM, FIREFOX)
    script, name = scenario.split(".")
    request = {"script": f"{script}.mjs", "scenario": name, "file": str(file), "expected": expected}
    process = runner()
    print(json.dumps(request), file=process.stdin, flush=True)
    answered, _, _ = select.select([process.stdout], [], [], 4 * TIMEOUT)
    answer = process.stdout.readline() if answered else ""
    if not answer:
        process.terminate()
        runner.cache_clear()
    assert answer, f"the browsers gave no answer to {scenario}"
    failures = json.loads(answer)
    if failures and all("(network.addDataCollector): unknown command" in one for one in failures):
        raise SkipTest("Chromium passed, but Firefox is too old for Playwright. "
                       "Debian 12 has a newer one in bookworm-security")
    assert not failures, "\n".join(failures)


def check_page(work, scenario, *arguments, **expected):
    """Runs a scenario on the page that the analyzer makes of `arguments`, or of trace.bin."""
    work.analyze(*(arguments or ["trace.bin"]), "-o", "page.html")
    check_in_browsers(work.path / "page.html", scenario, **expected)


def run_in_chromium(work, script, *arguments):
    """Runs a whole script of tests/browser, which tries an export in another project's viewer."""
    need(DRIVER, CHROMIUM)
    assert work.run("node", TESTS / "browser" / script, *arguments).stdout == "passed\n"
