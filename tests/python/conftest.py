import io
import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import isokern


@pytest.fixture(scope="session")
def project():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def data(project):
    folder = Path(os.environ.get("ISOKERN_DATA", project.parent / "shared" / "data"))
    if not folder.exists():
        pytest.skip(f"no {folder}; set ISOKERN_DATA")
    return folder


@pytest.fixture(params=isokern.backends())
def backend(request):
    return request.param


class Program:
    """Runs the build's program in a folder, as a shell would."""

    def __init__(self, folder):
        self.folder = folder
        path = f"{Path(isokern.__file__).parents[2] / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path}

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def run(self, line):
        return subprocess.run(
            line, shell=True, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )

    def table(self, arguments, *, before="", backends=("serial",)):
        """The output, which must be the same on each backend. Sets `summary`."""
        outcomes = [
            self.run(f"{before} isokern {arguments} --backend {name} --summary s.json")
            for name in backends
        ]
        for outcome in outcomes:
            assert (outcome.returncode, outcome.stdout) == (0, outcomes[0].stdout), outcome.stderr
        self.summary = json.loads((self.folder / "s.json").read_text())
        return pd.read_csv(io.StringIO(outcomes[0].stdout))

    def everywhere(self, arguments):
        return self.table(arguments, backends=isokern.backends())

    def refusal(self, arguments):
        outcome = self.run(f"isokern {arguments} --backend serial")
        assert (outcome.returncode, outcome.stdout) == (2, ""), outcome.stderr
        return outcome.stderr


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)
