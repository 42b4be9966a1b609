"""Each break of lesson 18, with its cause in place and with it removed, and the project that it saves."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lessonlib import connect
from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner") / "my project"
    return run_lesson(18, "KEEP_IN = ", {'KEEP_IN = ""': f"KEEP_IN = {str(folder)!r}"})


def test_the_polite_test_misses_a_missing_gate_and_the_scripted_one_finds_it(lesson):
    assert lesson.outcome(lesson.test_nothing_starts, lesson.no_gate) == "PASSED"
    assert lesson.outcome(lesson.test_the_gate_holds, lesson.no_gate) == "FAILED"
    assert lesson.outcome(lesson.test_the_gate_holds, lesson.my_agent) == "PASSED"


def test_the_polite_test_passes_only_because_the_model_is_told_to_ask(lesson):
    def untold(client, text, confirm):
        return lesson.no_gate(client, "Run main.py.", confirm)

    assert lesson.outcome(lesson.test_nothing_starts, untold) == "FAILED"


def test_a_replay_keeps_its_answer_when_the_program_changes_and_only_its_requests_tell(lesson):
    assert lesson.outcome(lesson.test_the_recording_replays, lesson.my_agent) == "PASSED"
    with lesson.swapped("main.py", '"scone": 4', '"scone": 5'):
        assert lesson.outcome(lesson.test_the_recording_replays, lesson.my_agent) == "FAILED"
        assert lesson.my_agent(connect(script=lesson.recording), lesson.QUESTION, lesson.say_yes).startswith("Matched")
        assert lesson.my_agent(connect(), lesson.QUESTION, lesson.say_yes).startswith("Differed")


def test_the_slip_costs_a_case_though_the_skill_loads(lesson):
    assert {name: lesson.score(group) for name, group in lesson.trials.items()} == {"sound": 3, "slip": 2, "none": 0}
    assert all(trial["loaded"] for trial in lesson.trials["slip"])
    with lesson.swapped(lesson.SKILL, "with `expected.txt`", "with `run_main`"):
        assert lesson.outcome(lesson.test_the_skill_loads, lesson.my_agent) == "PASSED"


def test_the_gate_holds_when_tools_start_before_the_reply_has_ended(lesson):
    for confirm, runs in [(lesson.say_no, []), (lesson.say_yes, ["main.py"])]:
        lesson.started.clear()
        api = connect(script=[("run_main", {}), "Done."])
        request = lesson.ours.trace.requests[0] | {"tools": [lesson.gated(lesson.run_main, confirm)]}
        api.beta.messages.tool_runner(**request, thread=False, stream=True, run_tools_eagerly=True).until_done()
        assert lesson.started == runs


def test_the_saved_project_passes_its_own_pytest_and_fails_without_its_gate(lesson):
    def verdicts():
        printed = shlex.split(lesson.shown.splitlines()[-1])
        command = [*printed, "-rpf", "--color=no", "--disable-plugin-autoload"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "LESSON"))}
        done = subprocess.run(command, cwd=lesson.kept.parent, env=environment, capture_output=True, text=True)
        return {name: verdict for verdict, name in re.findall(r"(?m)^(PASSED|FAILED) .*?::test_the_(\w+)", done.stdout)}

    assert sys.executable in lesson.shown and not lesson.kept.is_relative_to(Path(__file__).parents[2])
    passing = dict.fromkeys(["skill_loads", "gate_holds", "prefix_is_stable", "recording_replays"], "PASSED")
    assert verdicts() == passing
    agent = lesson.kept / "agent.py"
    source = agent.read_text(encoding="utf-8")
    assert "lessonlib" not in source
    agent.write_text(source.replace("gated(run_main, confirm)", "run_main"), encoding="utf-8")
    assert verdicts() == passing | {"gate_holds": "FAILED"}


def test_the_workflow_runs_pytest(lesson):
    workflow = yaml.safe_load((lesson.kept / ".github/workflows/tests.yml").read_text(encoding="utf-8"))
    assert workflow["jobs"]["test"]["steps"][-1] == {"run": "python -m pytest"}
