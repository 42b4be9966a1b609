import os

import pytest

from lessonlib import Tool, Workspace
from lessonlib.harness.tools import execute


def outcome(tool, arguments):
    result = execute(tool, arguments)
    return result.text, result.is_error


def run_main(code, **limits):
    project = Workspace(**limits)
    project.write("main.py", code)
    return outcome(project.tools("run_main")[0], {})


@pytest.mark.skipif(os.name == "nt", reason="Making a link needs a privilege")
def test_neither_dots_nor_links_leave_the_workspace(tmp_path):
    project = Workspace("project")
    (tmp_path / "secret.txt").write_text("wages")
    (project.path.parent / "secret.txt").write_text("wages")
    (project.path / "file-link").symlink_to(tmp_path / "secret.txt")
    (project.path / "folder-link").symlink_to(tmp_path)
    (project.path / "loop").symlink_to("loop")
    (project.path / "via-loop").symlink_to("loop/../folder-link")
    [read_file] = project.tools("read_file")
    for path in [
        "../secret.txt",
        "x/../../secret.txt",
        str(tmp_path / "secret.txt"),
        "file-link",
        "folder-link/secret.txt",
        "loop/../folder-link/secret.txt",
        "loop/../file-link",
        "via-loop/secret.txt",
    ]:
        assert outcome(read_file, {"path": path}) == (f"Denied: {path} is outside the workspace.", True)
        with pytest.raises(PermissionError):
            project.write(path, "changed")
    assert "total" in read_file("x/../expected.txt")


def test_a_program_gets_no_keys(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "SOME_OTHER_SERVICE"):
        monkeypatch.setenv(name, "sample-secret")
    output, failed = run_main("import os; print(dict(os.environ))")
    assert not failed and "PATH" in output and "sample-secret" not in output


def test_a_program_is_stopped_at_the_time_limit():
    assert run_main("while True: pass", max_seconds=0.3) == ("Stopped at the limit of 0.3 seconds.\n", True)


def test_cut_output_is_announced():
    output, failed = run_main("print('x' * 5_000_000)")
    assert not failed and output.count("x") < 66_000 and output.endswith("[output cut at the limit of 65,536 bytes]")


def test_a_crash_is_an_error_without_absolute_paths():
    output, failed = run_main("raise ValueError('茶')")
    assert failed and output.startswith("exit status 1") and 'File "main.py"' in output and "茶" in output


def test_a_missing_file_is_named_without_its_folder():
    tool = Tool(lambda: Workspace().resolve("gone.txt").read_bytes(), name="peek")
    assert outcome(tool, {}) == ("No such file or directory: gone.txt", True)


def test_each_workspace_is_a_fresh_copy_and_unknown_ones_list_the_known():
    Workspace("project").write("expected.txt", "changed")
    assert "total" in Workspace("project").read("expected.txt")
    with pytest.raises(ValueError, match="project-wrong"):
        Workspace("nope")


@pytest.mark.parametrize("seconds", [None, float("inf")])
def test_the_time_limit_can_be_lifted(seconds):
    assert run_main("print(1)", max_seconds=seconds) == ("exit status 0\n1\n", False)


def test_read_file_refuses_a_file_past_the_limit():
    folder = Workspace(max_bytes=5)
    folder.write("five.txt", "12345")
    folder.write("six.txt", "123456")
    [read_file] = folder.tools("read_file")
    assert read_file.function("five.txt") == "12345"
    with pytest.raises(ValueError, match="over the limit of 5 bytes"):
        read_file.function("six.txt")
