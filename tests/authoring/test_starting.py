"""An adopted course is a repository whose own workflow passes, and whose wheel can be installed."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest
import yaml

from lessonlib.learner.notebook_files import read_notebook, stamp_of
from lessonlib.locations import STOCK, course_id, stock_course
from tests.helpers.support import lessonlib


@pytest.fixture
def course(tmp_path):
    assert lessonlib("adopt", tmp_path / "course").returncode == 0
    return tmp_path / "course"


def test_every_notebook_bears_the_stamp_of_its_own_course(course):
    stamps = {stamp_of(read_notebook(path.read_bytes())).course for path in course.rglob("*.ipynb")}
    assert stamps == {course_id(course)} != {STOCK} == {course_id(stock_course())}


def test_the_workflow_passes_with_the_wheel_that_the_course_brings(course, tmp_path):
    for path in [*course.glob("notebooks/source/*.py"), *course.rglob("*.ipynb")]:
        path.unlink()
    shutil.rmtree(course / "notebooks/source/zh")
    assert lessonlib("new", "01_sample", "--course", course).returncode == 0
    assert lessonlib("build", "--course", course).returncode == 0
    steps = yaml.safe_load((course / ".github/workflows/check.yml").read_bytes())["jobs"]["check"]["steps"]
    _install, *commands = (shlex.split(step["run"]) for step in steps if "run" in step)
    wheel = course / (course / "requirements.txt").read_text().split()[0]
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "/source/" in name or name.endswith(".ipynb")]
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        site,
        wheel,
    ]
    subprocess.run(install, check=True, capture_output=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    environment["PYTHONPATH"] = str(site)
    for command in commands:
        done = subprocess.run([sys.executable, "-m", *command], cwd=course, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
    assert [command[0] for command in commands] == ["lessonlib", "pytest"]


def test_a_build_mentions_that_another_version_was_adopted(course):
    assert (course / "lessonlib-version.txt").read_text() == f"{version('lessonlib')}\n"
    (course / "lessonlib-version.txt").write_text("0.9")
    (course / "notebooks/source/99_empty.py").write_text("# %% [markdown]\n# # Empty\n")
    assert "adopted from lessonlib 0.9" in lessonlib("build", "99", "--course", course).stdout
