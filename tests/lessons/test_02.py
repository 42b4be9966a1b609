"""Each break of lesson 2, with its cause in place and with it removed."""

from tests.helpers.lesson_runner import Session, run_lesson, stock_lesson


def test_a_body_is_sent_only_after_its_description_fits():
    cell = "output rule in the first request"
    assert [line.split()[-1] for line in run_lesson(2, cell).shown.splitlines()[:3]] == ["False", "True", "False"]
    vague = {'"sql-style")\n': '"sql-style").edit("output-check", description="Helps out.")\n'}
    assert not run_lesson(2, cell, vague).run.sent("line by line")


def test_loading_pays_only_for_a_long_body_that_is_seldom_needed():
    lesson = run_lesson(2, "def average_tokens")
    short, long = lesson.average_tokens(10), lesson.average_tokens(200)
    assert short["inline"] < short["on demand"] and long["inline"] > long["on demand"]
    always = lesson.input_tokens("Quote the line that differs.\n" * 200, needed=True)
    assert always["inline"] < always["on demand"]
    assert lesson.sizes(30)["every body"] == 60_000 > 10 * lesson.sizes(30)["catalog"]


def test_a_check_needs_nothing_that_a_scratch_cell_could_change():
    lesson, session = stock_lesson(2), Session()
    session.run_all(lesson.code)
    session.run("client = skills = library = shelf = scan_skills = Workspace = None")
    assert [session.judge(exercise)[0] for exercise in lesson.exercises] == ["passed"] * 3
