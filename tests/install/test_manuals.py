"""The installed manual pages, completion and --version agree with the product."""
import re
import shlex

import pytest

from support.builds import path_with
from support import PREFIX, ROOT

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
COMMANDS = sorted(path.name for path in (PREFIX / "bin").iterdir())
WITH_HELP = [name for name in COMMANDS if name not in ("cprof-cc", "cprof-c++")]
MAN = PREFIX / "share/man"


def page(work, name):
    """As a reader sees it, on one line."""
    (path,) = MAN.glob(f"man?/{name}.?")
    assert work.run("mandoc", "-Tlint", "-Wwarning", path).stdout == ""
    text = work.run("mandoc", "-Tascii", "-Owidth=999", path).stdout
    return " ".join(re.sub(".\b", "", text).split())


def help_of(work, *command):
    return work.run(PREFIX / "bin" / command[0], *command[1:], "--help").stdout


def rows(text, heading):
    section = re.search(rf"^{heading}.*:\n((?:  .*\n)+)", text, re.M)
    return re.findall(r"^  (\S+)", section[1], re.M) if section else []


def with_subcommands(work, name):
    words = rows(help_of(work, name), "Commands")
    assert bool(words) == (name in ("cprof", "cprof-analyze"))
    return [(name,), *((name, word) for word in words)]


@pytest.mark.parametrize("name", COMMANDS)
def test_version(work, name):
    assert work.run(PREFIX / "bin" / name, "--version").stdout.endswith(f"{name} {VERSION}\n")
    assert f"cprof {VERSION}" in page(work, name)


@pytest.mark.parametrize("name", WITH_HELP)
def test_page_holds_every_word_of_the_help(work, name):
    def words(text):
        return " ".join(re.findall(r"[\w=%>-]+", text))

    for command in with_subcommands(work, name):
        text = help_of(work, *command).removeprefix("Usage:")
        shown = words(page(work, text.split()[0])).lower()  # cprof top is cprof-analyze's
        for line in text.splitlines():
            assert words(line).lower() in shown


def test_page_of_the_wrappers_has_their_options_and_variables(work):
    script = (ROOT / "tools/cprof-cc").read_text()
    names = set(re.findall(r"--coverage-\w+|CPROF_[A-Z]+\b", script)) - {"CPROF_WRAPPING"}
    assert "CPROF_CXX" in names and [n for n in names if n not in page(work, "cprof-cc")] == []


def test_page_of_the_header_has_every_function_and_macro(work):
    header = (PREFIX / "include/cprof.h").read_text()
    names = set(re.findall(r"\b(cprof_\w*[a-z]|(?<=#define )CPROF_\w*[A-Z])\(", header))
    shown = page(work, "cprof.h")
    assert "cprof_fiber_switch" in names and [n for n in names if f"{n}(" not in shown] == []


def test_the_table_the_page_and_the_docs_list_the_variables_that_the_runtime_reads(work):
    table = (ROOT / "runtime/settings/table.inc").read_text()
    listed = re.findall(r'^SETTING\("(CPROF_[A-Z_]+)"', table, re.M)
    sources = "".join(path.read_text() for top in ("runtime", "hooks", "include", "tools")
                      for path in (ROOT / top).rglob("*.[ch]"))
    named = set(re.findall(r'"(CPROF_[A-Z_]+)"', sources))
    assert "CPROF_OUTPUT" in named and named <= set(listed)
    entries = re.findall(r"^\.TP\n\\fB(CPROF_[A-Z_]+)", (MAN / "man7/cprof-env.7").read_text(),
                         re.M)
    assert sorted(entries) == sorted(listed)
    assert set(re.findall(r"CPROF_[A-Z_]+", page(work, "cprof-env"))) == set(listed)
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert set(listed) <= set(re.findall(r"CPROF_[A-Z_]+", docs))


@pytest.mark.parametrize("text", [
    "CPROF_HZ=N Samples a second for each thread;", "is set. From 1 to 50000; by default 4000.",
    "CPROF_TIMELINE_DEPTH=N Keep only the outermost N levels. From 1 to 1000000. ",
    "CPROF_TIME=cycles|samples|none|light Read", "CPROF_PAUSED=1 Record", "CPROF_RUN Set",
    "%% a percent"])
def test_page_of_the_variables_gives_their_values(work, text):
    assert text in page(work, "cprof-env")


def test_pages_refer_to_what_is_installed():
    text = "".join(path.read_text() for path in MAN.glob("man?/*")).replace("\\-", "-")
    docs = {f"share/doc/cprof/docs/{name}" for name in re.findall(r"[\w-]+\.md\b", text)}
    pages = {f"share/man/man{section}/{name}.{section}"
             for name, section in re.findall(r"^\.BR (cprof\S*) \((\d)\)", text, re.M)}
    assert docs and pages and [file for file in docs | pages if not (PREFIX / file).exists()] == []


def complete(work, line):
    """What Tab offers at the end of the line, whose words are split as bash splits them."""
    words = re.sub("=(?=$)", " =", re.sub("=(?=.)", " = ", line)).split(" ")
    script = f"""
        source {PREFIX}/share/bash-completion/completions/{words[0]}
        compopt() {{ [[ $2 == filenames ]] || echo "<$2>"; }}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        read -r _ _ function _ < <(complete -p {words[0]})
        $function {shlex.join([words[0], words[-1].lstrip("="), words[-2]])}
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    done = work.run("bash", "-c", script, PATH=path_with(PREFIX))
    assert done.stderr == ""
    return set(done.stdout.splitlines()) - {""}


@pytest.mark.parametrize("name", WITH_HELP)
def test_completion_offers_every_option(work, name):
    for command in with_subcommands(work, name):
        options = re.findall(r"^ {2,6}(?:-., )?(--[\w-]+)", help_of(work, *command), re.M)
        assert complete(work, " ".join([*command, "--"])) == set(options)


@pytest.mark.parametrize("command, option", [
    ("", "--view"), ("", "--format"), ("", "--sort"), ("", "--color"), ("diff ", "--format"),
    ("diff ", "--sort")])
def test_completion_offers_the_values_that_an_option_takes(work, command, option):
    refusal = work.analyze(*command.split(), option, "?", status=2).stderr
    listed = re.search(r"(?:needs one of|Choose with --format:) (.*)[;)]", refusal)[1]
    values = {item.split()[0] for item in listed.split(", ")}
    assert complete(work, f"cprof-analyze {command}{option} ") == values
    assert complete(work, f"cprof-analyze {command}{option}=") == values


@pytest.mark.parametrize("command", ["cprof-analyze", "cprof-analyze diff", "cprof top"])
def test_completion_offers_every_metric(work, command):
    metrics = set(rows(help_of(work, "cprof-analyze"), "Metrics"))
    assert "lock_wait_ns" in metrics and complete(work, f"{command} --metric ") == metrics


@pytest.mark.parametrize("line, offered", [
    ("cprof-analyze di", {"diff", "dir", "digest one.bin"}),
    ("cprof-analyze diff di", {"dir", "digest one.bin"}),
    ("cprof-analyze --view=bot", {"bottom-up"}),
    ("cprof-analyze --per-thread dig", {"digest one.bin"}),
    ("cprof-analyze --limit ", set()),
    ("cprof-analyze -o ", {"<default>"}),
    ("cprof-analyze --from ", {"<default>"}),
    ("cprof-analyze pack --symbols ", {"<dirnames>"}),
    ("cprof ", {"run", "attach", "report", "diff", "pack", "ctl", "top"}),
    ("cprof ctl di", {"dir", "digest one.bin"}),
    ("cprof ctl res", {"resume"}),
    ("cprof report --view bot", {"bottom-up"}),
    ("cprof ctl trace.bin s", {"snapshot", "status"}),
    ("cprof run --time ", {"cycles", "samples", "none", "light"}),
    ("cprof run --clock ", {"auto", "counter", "monotonic"}),
    ("cprof run --event ", set()),
    ("cprof run --compress ", {"gzip", "zstd"}),
    ("cprof run --heap -- cprof-an", {"cprof-analyze"}),
    ("cprof run -- ./app --he", {"<default>"}),
])
def test_completion(work, line, offered):
    (work.path / "dir").mkdir()
    (work.path / "digest one.bin").touch()
    assert complete(work, line) == offered
