import os
import shutil
import socket
import tarfile
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """nbval mostly waits for its kernels, and building the book can use every core, so the two start together."""
    items.sort(key=lambda item: (item.path.name != "test_book.py", item.path.suffix != ".ipynb"))


@pytest.fixture(autouse=True)
def stay_on_this_machine(monkeypatch):
    """No test sees the developer's keys or proxies, or connects anywhere but loopback."""
    for name in list(os.environ):
        if name.startswith("ANTHROPIC_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    connect = socket.socket.connect

    def guarded(self, address):
        assert not isinstance(address, tuple) or address[0] in ("127.0.0.1", "::1"), f"Connected to {address}"
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)


@pytest.fixture(autouse=True, scope="module")
def remove_workspaces():
    """They would stay until the process exits, and xdist kills a worker before it has removed so many."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, pytest.MonkeyPatch.context() as patch:
        in_folder = SimpleNamespace(mkdtemp=partial(tempfile.mkdtemp, dir=folder))
        patch.setattr("lessonlib.workspace.folder.tempfile", in_folder)
        yield


@pytest.fixture
def server(monkeypatch):
    from tests.helpers.loopback import KEY, serving  # at the top, it would import the SDK before any worker could start

    with serving() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("LESSONLIB_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LESSONLIB_REFERENCE_DATA does not name the folder of published skills and recorded calls")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def stored(request, tmp_path_factory):
    """What a release stored, from the archive beside the test."""
    folder = tmp_path_factory.mktemp(request.path.parent.name)
    with tarfile.open(request.path.with_name("stored.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def copy_of(stored, tmp_path):
    return lambda name: Path(shutil.copytree(stored / name, tmp_path / name))
