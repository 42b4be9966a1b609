import json

import pytest

import lessonlib
from lessonlib import Agent, Tool, connect


def test_where_finds_a_text_in_another_letter_case_and_says_so(shown):
    run = Agent(connect(), system="Never delete a file.").run("Hello")
    lessonlib.where(run, "Never delete", "never delete", "never ask")
    places = [row.rpartition("”")[2].strip() for row in shown[0][1].splitlines()[1:]]
    assert places == ["system", "system (other letter case)", "not sent"] and not run.sent("never delete")


@pytest.mark.parametrize("only_ascii", [False, True])
@pytest.mark.parametrize("secret", ["C:\\keys\\a.pem", 'say "aye"', "密码"])
def test_a_text_is_found_inside_a_result_that_is_json(secret, only_ascii):
    tool = Tool(lambda: json.dumps({"note": secret}, ensure_ascii=only_ascii), "look", "Look.")
    run = Agent(connect(script=[("look", {}), "Done."]), tools=[tool]).run("Go.")
    assert run.trace.places(secret) == run.trace.places(secret.upper(), any_case=True) == [[], ["messages"]]
