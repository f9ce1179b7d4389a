"""Runs the README and the quick starts as a reader would, and follows the manual's links."""

import re
import subprocess
import textwrap
from pathlib import Path

import pytest

import isokern

PROJECT = Path(__file__).resolve().parents[2]
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]
README = (PROJECT / "README.md").read_text()
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def blocks(text, language):
    return [code for kind, code in FENCED.findall(text) if kind == language]


def shell(script, folder):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    warnings = [line for line in done.stderr.splitlines() if "warning" in line]
    assert [line for line in warnings if "usable GPU" not in line] == []
    return done.stdout


def run_python(code, names, capsys):
    exec(code, names)
    assert capsys.readouterr().out.splitlines() == re.findall(r"# Prints: (.*)", code)


@pytest.fixture(scope="module")
def first_steps(tmp_path_factory):
    """The folder and the PATH that the README leaves its reader with."""
    checkout = tmp_path_factory.mktemp("checkout")
    (checkout / "examples").symlink_to(PROJECT / "examples")
    (checkout / "build").mkdir()
    (checkout / "build/bin").symlink_to(Path(isokern.__file__).parents[2] / "bin")
    return shell("".join(blocks(README, "sh")) + 'pwd; echo "$PATH"', checkout).splitlines()


@pytest.mark.filterwarnings("error", "ignore:.*GPU")
@pytest.mark.parametrize("family", ["sky", "pixel", "linalg", "gp", "unweight"])
def test_a_quick_start_prints_what_it_shows(family, first_steps, monkeypatch, capsys):
    folder, path = first_steps
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", path)
    page = (PROJECT / "docs" / f"{family}.md").read_text()
    section = page.split("\n## Quick start\n")[1].split("\n## ")[0]
    found, names = FENCED.findall(section), {}
    assert {kind for kind, _ in found} >= {"sh", "text", "python"}
    for (kind, code), (next_kind, shown) in zip(found, [*found[1:], ("", "")], strict=True):
        if kind == "sh":
            assert shell(code, folder) == (shown if next_kind == "text" else ""), code
        elif kind == "python":
            run_python(code, names, capsys)


def test_the_readmes_python_prints_what_it_says(capsys):
    (code,) = blocks(README, "python")
    run_python(code, {}, capsys)


def test_the_readmes_cpp_is_part_of_an_example_that_is_built_and_run():
    (code,) = blocks(README, "cpp")
    assert textwrap.indent(code, "  ") in (PROJECT / "examples/views.cpp").read_text()


def test_the_docs_quote_the_examples_as_they_are():
    pages = "".join(page.read_text() for page in PAGES)
    quotes = re.findall(r"\[examples/(\S+)\]\(\S+\):\n+```\w+\n(.*?)```", pages, re.DOTALL)
    assert len(quotes) >= 12
    for name, text in quotes:
        assert text == (PROJECT / "examples" / name).read_text(), name


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        text = re.sub(r"`[^`\n]*`", "", prose(page))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_every_public_python_name_has_a_docstring():
    def own_text(thing):
        """A dataclass without one gets its signature."""
        return thing.__doc__ and not thing.__doc__.startswith(f"{thing.__name__}(")

    assert [name for name in isokern.__all__ if not own_text(getattr(isokern, name))] == []
