"""The manual's links lead somewhere, and the guide's commands give the answers that it shows."""
import re
import shutil

import pytest

from support.builds import path_with
from support import PREFIX, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^):\s]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def tasks_of_the_guide():
    """By heading: the commands, and the lines of output that are shown."""
    parts = re.split(r"^## (.*)\n", (ROOT / "docs/guide.md").read_text(), flags=re.M)
    return {heading: (re.findall(r"^    \$ (.*)", text, re.M),
                      re.findall(r"^    (?!\$)(.+)", text, re.M))
            for heading, text in zip(parts[1::2], parts[2::2])}


# What each task's text concludes, in the order of the output. Times vary, but counts do not.
ANSWERS = {
    "Find a hot spot": r"Source\n[^\n]* >43,272,958 +strcmp [^\n]*anagrams.c:58\n"
                       r".*>40,000,000 +58 ",
    "A server under load": r" >37,296,6\d\d +strcmp [^\n]*store.c:32\n.* 99,999 [^\n]* find ",
    "One slow call": r'Thread\n[^\n]*\n +\(line="save"\)'
                     r".*Inside call 1 .* save\n[^\n]* append_entry\n",
    "A leak": r"Source\n229 KiB +100.0% +229 KiB +50,000 +set +at store.c:45\n",
    "A gate in CI": r"\+50,000 +find .*from set +store.c:45\n.*\nstatus 3\n",
}


def test_the_guide_gives_its_answers(work):
    shutil.copytree(PREFIX / "share/doc/cprof/examples", work.path, dirs_exist_ok=True)
    tasks = tasks_of_the_guide()
    assert tasks.keys() == ANSWERS.keys()
    for heading, (commands, shown) in tasks.items():
        script = "\n".join(["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT", *commands])
        output = work.run("bash", "-ec", script, PATH=path_with(PREFIX)).stdout
        assert re.search(ANSWERS[heading], output, re.S), output
        names = set(re.findall(r"\b[A-Za-z]\w{2,}(?:\.c:\d+)?", "\n".join(shown)))
        assert {name for name in names if name not in output} == set(), output
    assert "count_anagrams" in (work.path / "report.html").read_text()
