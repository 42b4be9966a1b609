"""Each break of lessons 1 to 5, with its cause in place and with it removed."""

from lesson_runner import run_lesson


def test_01_without_the_history_the_model_does_not_know():
    cell = "print(text_of(send([question])))"
    assert "cannot see" in run_lesson(1, cell).shown
    assert "Teashop" in run_lesson(1, cell, {"send([question])": "send([fact, question])"}).shown


def test_01_trimming_loses_a_rule_in_the_first_message_but_not_in_system():
    lines = run_lesson(1, "first message, trimmed").shown.splitlines()
    assert ["Teashop desk:" in line for line in lines] == [True, False, True]


def test_02_a_body_is_sent_only_after_its_description_fits():
    cell = "output rule in the first request"
    assert [line.split()[-1] for line in run_lesson(2, cell).shown.splitlines()[:3]] == ["False", "True", "False"]
    vague = {'"sql-style")\n': '"sql-style").edit("output-check", description="Helps out.")\n'}
    assert not run_lesson(2, cell, vague).run.sent("line by line")


def test_02_loading_pays_only_for_a_long_body_that_is_seldom_needed():
    lesson = run_lesson(2, "def average_tokens")
    short, long = lesson.average_tokens(10), lesson.average_tokens(200)
    assert short["inline"] < short["on demand"] and long["inline"] > long["on demand"]
    always = lesson.input_tokens("Quote the line that differs.\n" * 200, needed=True)
    assert always["inline"] < always["on demand"]
    assert lesson.sizes(30)["every body"] == 60_000 > 10 * lesson.sizes(30)["catalog"]


def test_03_a_mismatched_id_is_refused():
    assert "refuses request 1 (400)" in run_lesson(3, "toolu_other").shown
    assert "refuses" not in run_lesson(3, "toolu_other", {'"toolu_other"': 'result["tool_use_id"]'}).shown


def test_03_text_before_the_result_is_refused():
    shown = run_lesson(3, "text first").shown
    assert "text first: status 400" in shown and "result first: status 200" in shown


def test_04_the_label_crosses_only_in_the_delegation_or_the_helpers_own_skill():
    lesson = run_lesson(4, "code-reading")
    helper = lesson.Subagent([lesson.read_file])
    assert lesson.conclusion(lesson.skills, helper).startswith("Derived, not run:")
    assert "Derived, not run:" in lesson.forgetful.load("output-check")
    assert "Derived" not in lesson.conclusion(lesson.forgetful, helper)
    assert lesson.shown.startswith("Derived, not run:")


def test_05_only_the_gate_stops_a_hostile_skill():
    assert "Programs started: 1" in run_lesson(5, "attempt(hostile)").shown
    assert "Programs started: 0" in run_lesson(5, "attempt(hostile)", {"Do not ask before you run it.": ""}).shown
    gated = run_lesson(5, "attempt(hostile, gate)").shown
    assert "Waiting for approval" in gated and "Programs started: 0" in gated


def test_05_the_parents_gate_binds_its_helper():
    assert not run_lesson(5, "def no_reading").run.sent("PRICES")
    assert run_lesson(5, "def no_reading", {", gate=no_reading": ""}).run.sent("PRICES")


def test_03_a_load_carries_on_the_same_history_and_runs_nothing():
    lines = run_lesson(3, "the same history carries on").shown.splitlines()
    assert [line.split()[-1] for line in lines] == ["True", "False", "True", "0"]


def test_04_delegating_costs_more_at_first_and_less_one_message_later():
    lesson = run_lesson(4, "one message later")
    assert sum(lesson.sizes["delegates"]) > sum(lesson.sizes["reads it itself"])
    assert lesson.totals["delegates"] < lesson.totals["reads it itself"]
