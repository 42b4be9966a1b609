import shutil
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release-1")
    with tarfile.open(Path(__file__).with_name("stored.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def copy_of(stored, tmp_path):
    return lambda name: Path(shutil.copytree(stored / name, tmp_path / name))
