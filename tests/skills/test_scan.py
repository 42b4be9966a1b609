import builtins
import os
import re
import subprocess
import sys

import pytest

from lessonlib import Agent, connect, scan_skills
from lessonlib.skills.header import SkillError
from tests.helpers.support import write_skill

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it makes a symbolic link or a named pipe")


@needs_posix
def test_nesting_links_loops_and_dangling_links(tmp_path):
    root = tmp_path / "root"
    for folder, name in [
        (root / ".claude" / "skills", "dotted"),
        (root / "node_modules", "no"),
        (root / ".git", "no"),
        (tmp_path, "linked"),
        (root, "outer"),
        (root / "outer", "inner"),
    ]:
        write_skill(folder, name)
    (root / "linked").symlink_to(tmp_path / "linked")
    (root / "alias").symlink_to(root / "outer")
    (root / "filed").mkdir()
    (root / "filed" / "SKILL.md").symlink_to(write_skill(tmp_path, "filed"))
    (root / "outer" / "up").symlink_to(root)
    (root / "gone").symlink_to(tmp_path / "nowhere")
    (root / "self").symlink_to(root / "self")
    catalog = scan_skills(root)
    assert sorted(catalog.skills) == ["dotted", "filed", "inner", "linked", "outer"]
    assert sorted(problem.path for problem in catalog.problems) == ["root/gone", "root/outer/up", "root/self"]
    assert catalog.load("filed") == "Pack a basket."


@needs_posix
def test_unreadable_misnamed_and_missing_things_are_reported(tmp_path, monkeypatch):
    locked, real_open = write_skill(tmp_path, "locked"), open
    write_skill(tmp_path, "fine")
    write_skill(tmp_path, "notepad").rename(tmp_path / "notepad" / "SKILL.md.txt")
    (tmp_path / "pipe").mkdir()
    os.mkfifo(tmp_path / "pipe" / "SKILL.md")

    def refusing(path, *arguments, **options):  # file modes do not stop root
        if path == str(locked):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", refusing)
    catalog = scan_skills(tmp_path, tmp_path / "absent")
    assert list(catalog.skills) == ["fine"] and len(catalog.problems) == 4
    assert all(
        words in repr(catalog) for words in ("Permission denied", "rename it SKILL.md", "regular file", "absent")
    )


def test_the_earlier_root_wins_and_then_the_matching_folder(tmp_path):
    write_skill(tmp_path / "a", "tea", "Copy.").parent.rename(tmp_path / "a" / "a-copy")
    write_skill(tmp_path / "b", "tea", "Second root.")
    assert scan_skills(tmp_path / "a", tmp_path / "b").skills["tea"].description == "Copy."
    write_skill(tmp_path / "a", "tea", "Own folder.")
    catalog = scan_skills(tmp_path / "a", tmp_path / "b")
    assert catalog.skills["tea"].description == "Own folder."
    assert [problem.path for problem in catalog.problems if not problem.warning] == [
        "a/a-copy/SKILL.md",
        "b/tea/SKILL.md",
    ]


@needs_posix
def test_only_the_files_that_are_listed_can_be_read(tmp_path):
    folder, other = write_skill(tmp_path, "tea").parent, write_skill(tmp_path, "other")
    write_skill(folder, "inner", extra="disable-model-invocation: true\n")
    for name in ("notes.md", ".env", ".git/config", "node_modules/a.js"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Steep.")
    (folder / "leak.md").symlink_to(other)
    (folder / "settings.md").symlink_to(folder / ".env")
    catalog = scan_skills(tmp_path)
    assert catalog.references("tea") == ["notes.md"]
    assert catalog.read_reference("tea", "notes.md") == catalog.read_reference("tea", "./notes.md") == "Steep."
    inside = [".env", ".git/config", "node_modules/a.js", "inner/SKILL.md", "settings.md"]
    for path in (*inside, "../other/SKILL.md", str(other), "leak.md", "a\0b", "."):
        with pytest.raises(SkillError, match="not a reference file"):
            catalog.read_reference("tea", path)
    run = Agent(connect(script=[("load_skill", {"name": "tea", "file": ".env"}), "No."]), skills=catalog).run("Go")
    assert run.calls[0].is_error and not run.sent("Steep.")


def test_the_body_limit_is_exact_and_a_setting(tmp_path):
    write_skill(tmp_path, "fits", steps="a" * 65536)
    write_skill(tmp_path, "over", steps="a" * 65600)
    catalog = scan_skills(tmp_path)
    assert len(catalog.load("fits")) == 65536 and [(p.path[-13:], p.warning) for p in catalog.problems] == [
        ("over/SKILL.md", True)
    ]
    with pytest.raises(SkillError, match="65,536 bytes.*Split it"):
        catalog.load("over")
    assert len(scan_skills(tmp_path, max_body_bytes=70_000).load("over")) == 65600
    assert "limit of 2 folders" in repr(scan_skills(tmp_path, max_folders=2))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_each_limit_is_refused_under_a_memory_cap(tmp_path):
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    write_skill(tmp_path, "bomb", "*l11", extra=f"l0: &l0 [a]\n{levels}")
    write_skill(tmp_path, "deep", '"a" b', extra=f"x: {'[' * 30_000}\n")
    write_skill(tmp_path, "header", extra=f"notes: {'x' * 40_000}\n")
    os.truncate(write_skill(tmp_path, "huge"), 2**31)
    code = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28)); "
        "from lessonlib.cli import main; sys.exit(main(['skills', sys.argv[1]]))"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (1, "")
    for name, limit in [("bomb", "20 YAML aliases"), ("header", "32,768"), ("huge", "65,536")]:
        assert re.search(rf"{name}/SKILL.md\n.*{limit}", done.stdout), name
