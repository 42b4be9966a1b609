import lessonlib
from lessonlib import Agent, connect


def test_where_finds_a_text_in_another_letter_case_and_says_so(shown):
    run = Agent(connect(), system="Never delete a file.").run("Hello")
    lessonlib.where(run, "Never delete", "never delete", "never ask")
    places = [row.rpartition("”")[2].strip() for row in shown[0][1].splitlines()[1:]]
    assert places == ["system", "system (other letter case)", "not sent"] and not run.sent("never delete")
