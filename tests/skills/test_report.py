import json

from tests.helpers.support import lessonlib, write_skill


def test_the_report_gives_sizes_problems_and_a_trial(tmp_path):
    write_skill(tmp_path, "tides", "Look up tide times for a harbour.", "word " * 400)
    write_skill(tmp_path, "tides-2", "Look up the tide times for any harbour!")
    write_skill(tmp_path, "vague", "Helps with various tasks.\x1b")
    write_skill(tmp_path, "picnic")
    done = lessonlib("skills", tmp_path, "--json", "--try", "Plan a picnic")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert next(row["body_tokens"] for row in report["skills"] if row["name"] == "tides") == 400
    assert report["preload_tokens"] == sum(row["body_tokens"] for row in report["skills"]) > report["catalog_tokens"]
    assert [problem["cause"] for problem in report["problems"]] == [
        "The description is too alike to that of tides to tell them apart.",
        "The description is too vague to be chosen.",
    ]
    assert [(entry["name"], entry["loads"]) for entry in report["try"]] == [("picnic", True)]
    printed = lessonlib("skills", tmp_path, "--try", "Plan a picnic").stdout
    assert "loads: picnic scores 2.5 (plan, picnic)" in printed and "\x1b" not in printed


def test_exit_codes(tmp_path):
    write_skill(tmp_path, "picnic")
    assert lessonlib("skills", tmp_path).returncode == 0
    missing = lessonlib("skills", tmp_path / "absent")
    assert missing.returncode == 2 and len(missing.stderr.splitlines()) == 1


def test_trying_a_request_says_that_it_only_matches_words(tmp_path):
    write_skill(tmp_path, "picnic")
    done = lessonlib("skills", tmp_path, "--try", "Pack a picnic")
    assert "matches words, and is no forecast" in done.stdout
