import os
from pathlib import Path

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
