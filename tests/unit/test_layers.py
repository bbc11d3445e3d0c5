"""scripts/check-layers, on a copy of the sources with one fault planted."""
import shutil

import pytest

from support import BUILD, ROOT

FAULTS = {
    "model/paths may not use analyzer/text/view": ("model/paths.c", "text/view.h"),
    "one another: analyzer/model/paths analyzer/model/profile": ("model/profile.c",
                                                                 "model/paths.h"),
    "analyzer/more is not in the table": ("more/file.c", "base/map.h"),
}


@pytest.fixture(autouse=True)
def sources(work):
    for folder in "analyzer", "runtime", "hooks", "tools", "docs":
        shutil.copytree(ROOT / folder, work.path / folder)


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(work, message):
    work.run(ROOT / "scripts/check-layers", BUILD)
    file, header = FAULTS[message]
    (work.path / "analyzer" / file).parent.mkdir(exist_ok=True)
    with open(work.path / "analyzer" / file, "a") as source:
        source.write(f'#include "analyzer/{header}"\n')
    assert message in work.run(ROOT / "scripts/check-layers", BUILD, status=1).stderr


def test_a_call_without_an_include_is_seen(work):
    shutil.copytree(BUILD / "obj/analyzer", work.path / "obj/analyzer")
    (work.path / "up.c").write_text("void view_marks(void); void up(void) { view_marks(); }")
    work.run("gcc", "-c", "up.c", "-o", "obj/analyzer/model/paths.o")
    assert "model/paths may not use analyzer/text/marks" in work.run(
        ROOT / "scripts/check-layers", ".", status=1).stderr
