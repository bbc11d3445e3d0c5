"""The flame graph in Chromium. Needs `npm ci`."""
import shutil

from support import TESTS
from trace_writer import compiler_trace


def test_hover_zoom_and_search(work):
    chromium = shutil.which("chromium")
    assert chromium, "install chromium"
    compiler_trace(arguments=(b"<script>throw 1</script>",)).write(work)
    work.analyze("trace.bin", "-o", "flame.svg")
    done = work.run("node", TESTS / "browser/flamegraph.mjs", chromium, "flame.svg")
    assert done.stdout == "passed\n"
