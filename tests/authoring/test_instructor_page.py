"""Do what the instructor page says, taking every edit and command from the page itself."""

import csv
import re
import shutil

from lessonlib.locations import stock_course
from tests.helpers.support import lessonlib, nbval


def apply_diff(path, diff):
    text = path.read_text(encoding="utf-8")
    for hunk in diff.strip().split("\n\n"):
        old, new = ("\n".join(line[1:] for line in hunk.splitlines() if line[0] == sign) for sign in "-+")
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")


def hand_in(folder):
    for learner, origin in [("solved", "solved"), ("blank", "work")]:
        shutil.copytree(folder / origin, folder / "submissions" / learner)
    for learner, condition in [("public-answer", b""), ("near-miss", rb" if \"#\" not in line")]:
        path = shutil.copytree(folder / "solved", folder / "submissions" / learner) / "02_catalog_vs_body.ipynb"
        unchecked = path.read_bytes().replace(b'"status": "passed"', b'"status": "not yet"')
        path.write_bytes(unchecked.replace(rb" if not line.startswith(\"#\")", condition))


def run(command, folder):
    """Returns the folder that the next command runs in."""
    program, *arguments = command.split()
    if program == "cd":
        for source in folder.glob("my-course/notebooks/source/*.py"):
            if not source.name.startswith("02"):  # other tests build these
                source.unlink()
        return folder / arguments[0]
    if command == "lessonlib build 02":  # as the prose above it says
        samples = folder / "notebooks/source/answers/02_catalog_vs_body.py"
        samples.write_text(re.sub(r"(?s)# ## header\n.*?(?=# ## )", "", samples.read_text("utf-8")), "utf-8")
    if program == "lessonlib":
        if arguments[0] == "grade":
            hand_in(folder)
        done = lessonlib(*arguments, cwd=folder)
        assert done.returncode == 0, done.stdout + done.stderr
    else:
        assert command == "pytest --nbval"
        done = nbval(folder, "--ignore=notebooks/zh")
        assert done.returncode == 0, done.stdout
    return folder


def test_an_instructor_changes_adds_builds_and_grades(tmp_path):
    page, folder = (stock_course() / "docs/instructors.md").read_text(encoding="utf-8"), tmp_path
    for block in re.finditer(r"```(\w+)\n(.*?)```", page, re.S):
        kind, text = block.groups()
        for command in text.splitlines() if kind == "sh" else []:
            folder = run(command, folder)
        if kind in ("sh", "py"):  # the hub's settings need a hub
            continue
        path = folder / re.findall(r"`((?:notebooks|skills)/[^`]+)`", page[: block.start()])[-1]
        path.parent.mkdir(exist_ok=True)
        if kind == "diff":
            apply_diff(path, text)
        else:
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n{text}" if kind == "python" else text)
    with (folder / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {(row["learner"], row["exercise"]): row for row in csv.DictReader(file)}
    assert {row["status"] for (learner, _), row in rows.items() if learner == "solved"} == {"passed"}
    assert {row["points"] for (learner, _), row in rows.items() if learner == "blank"} == {"0"}
    assert rows["solved", "tides"]["points"] == "2"
    assert rows["public-answer", "header"]["note"] == "Skip comments."
    assert rows["near-miss", "header"]["note"] == "A value may hold a #."
    assert not any(b"A value may hold" in path.read_bytes() for path in (folder / "handout").glob("*.*"))
