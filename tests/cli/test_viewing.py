"""lessonlib view: what it prints, what it returns, and what it will not write over."""

import json
import os

import pytest

from lessonlib.analysis import cache_misses as misses
from lessonlib.cli import main
from lessonlib.messages.models import AS_OF
from tests.helpers.support import MARK, assistant, body, call, definition, prose, result, text, user
from tests.helpers.traffic import usage, write_capture
from tests.helpers.transcribing import a_day

REPEATS = [body(user(f"{n}?"), system=prose(22_000)) for n in range(12)]  # a mark saves $0.64
REFUSAL = {"error": {"message": "Bad \x1b[2J 茶"}}


@pytest.fixture
def view(tmp_path, capsys):
    def run(requests, replies, *flags):
        path = write_capture(tmp_path / "log", requests, replies)
        status = main(["view", str(path), *map(str, flags)])
        return status, capsys.readouterr().out

    return run


def test_json_stands_alone_and_holds_the_evidence(view, tmp_path):
    replies = [*[usage(uncached=22_010)] * 12, REFUSAL]
    status, out = view([*REPEATS, body()], replies, "--json", "--html", tmp_path / "a.html", "--fail-over", "0.5")
    report = json.loads(out)
    refused, repeats = report["findings"]
    assert (status, report["status"], report["requests"], report["prices_as_of"]) == (1, 1, 13, str(AS_OF))
    assert (refused["kind"], refused["saving"], refused["requests"]) == ("refused", None, [13])
    assert (repeats["block"], repeats["requests"], repeats["caveats"]) == ("system.0", [*range(2, 13)], [])
    assert report["saving"] == repeats["saving"] == pytest.approx(22_000 * (11 * 0.9 - 0.25) * 3e-6, rel=0.01)
    assert report["cost"] == pytest.approx(12 * 22_010 * 3e-6)
    assert "Put cache_control on system.0" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--fail-over", "0"], 1), (["--fail-over", "$0.70"], 0)])
def test_a_limit_is_held_against_the_total(view, flags, status):
    assert view(REPEATS, None, *flags)[0] == status


def test_a_limit_says_what_it_does_not_judge_and_never_passes_on_an_unknown_price(view):
    assert view([body()], [REFUSAL])[0] == 1
    status, out = view([body()], [REFUSAL], "--fail-over", 5)
    assert status == 0 and "The API refused it" in out and "a limit does not judge: 1" in out and "\x1b" not in out
    status, out = view([each | {"model": "claude-sonnet-9"} for each in REPEATS], None, "--fail-over", 5)
    assert status == 1 and "cannot be shown to be within" in out


@pytest.mark.parametrize("flags", [[], ["--fail-over", "0"]])
def test_a_note_is_shown_and_does_not_fail(view, flags):
    request = body(user("Go."), assistant(call("a")), user(result("a")), tools=[definition("almanac", prose(900))])
    status, out = view([request], None, *flags)
    assert status == 0 and "No findings." in out and "almanac" in out


@pytest.mark.parametrize("limit", ["nan", "-1", "inf", "1e999", "five", "", "1,5"])
def test_a_limit_that_is_no_amount_is_refused(view, capsys, limit):
    with pytest.raises(SystemExit, match="2"):
        view([body()], None, f"--fail-over={limit}")
    assert "a number of dollars" in capsys.readouterr().err


def test_the_page_replaces_an_older_page_but_never_an_input(view, tmp_path):
    assert [view([body()], None, "--html", tmp_path / "a.html")[0] for _ in range(2)] == [0, 0]
    others = {"agent-1.jsonl": b"broken\n{}", "body.txt": "\n{}".encode("utf-16")}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    for name in ["log", *others]:
        assert view([body()], None, "--html", tmp_path / name) == (2, "")
    assert {name: (tmp_path / name).read_bytes() for name in others} == others
    assert json.loads((tmp_path / "log").read_text()) == body()


@pytest.mark.skipif(os.name == "nt", reason="A symbolic link needs a privilege on Windows")
def test_nor_an_input_behind_a_link(view, tmp_path):
    (tmp_path / "link.html").symlink_to(tmp_path / "log")
    assert view([body()], None, "--html", tmp_path / "link.html") == (2, "")
    assert json.loads((tmp_path / "log").read_text()) == body()


def test_the_misses_are_worked_out_once_for_the_audit_and_the_page(view, tmp_path, monkeypatch):
    replays, replay = [], misses._Replay
    monkeypatch.setattr(misses, "_Replay", lambda: replays.append(1) or replay())
    view([body(system=[text(prose(2000), MARK)])], None, "--html", tmp_path / "a.html")
    assert replays == [1]


def test_with_no_finding_it_says_what_the_traffic_cost(view):
    status, out = view([body(model="claude-opus-4-5")], [usage(0, 400_000)])
    assert status == 0 and "about $2.50" in out.splitlines()[1]


def test_a_project_folder_is_listed_in_the_terminal_but_not_in_a_page_that_may_be_passed_on(tmp_path, capsys):
    for number in range(12):
        a_day(False, f"day-{number:02}").write(tmp_path / "project")
    assert main(["view", str(tmp_path / "project"), "--html", str(tmp_path / "a.html")]) == 0
    out, page = capsys.readouterr().out, (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "day-02.jsonl" in out and "Older transcripts: 2." in out and "Opened day-11.jsonl." in out
    assert "day-11" in page and "day-10" not in page
