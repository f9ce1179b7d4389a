import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize("family", ["gp", "linalg", "pixel", "sky", "unweight"])
def test_an_example_prints_what_it_says(project, family):
    path = project / "examples" / "python" / f"{family}.py"
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    promised = re.findall(r"# Prints: (.*)", path.read_text())
    assert done.stdout.splitlines() == promised if promised else "nan" not in done.stdout


def test_the_docs_quote_the_examples_as_they_are(project):
    pages = "".join(page.read_text() for page in project.glob("docs/*.md"))
    quotes = re.findall(r"\[examples/(\S+)\]\(\S+\):\n+```\w+\n(.*?)```", pages, re.DOTALL)
    assert len(quotes) >= 12
    for name, text in quotes:
        assert text == (project / "examples" / name).read_text(), name


def test_the_pictures_are_drawn(project, data, tmp_path):
    pytest.importorskip("matplotlib")
    script = project / "examples" / "python" / "pictures.py"
    subprocess.run([sys.executable, script, data, tmp_path / "four.png"], check=True)
    assert (tmp_path / "four.png").stat().st_size > 50_000
