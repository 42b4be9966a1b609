"""The forms that the docs show for the offline model do what the docs say."""

import re
from pathlib import Path

import pytest

from lessonlib import Agent, Tool, Workspace, connect
from tests.helpers.support import assistant, user

DOCS = Path(__file__).parents[3] / "docs"
PAGE, REFERENCE = ((DOCS / name).read_text(encoding="utf-8") for name in ("offline-model.md", "reference.md"))
RENEWS = 'renew_loan(title="Dune", weeks=2)'


@pytest.fixture
def example():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.S):
        exec(code, names)
    return names


def calls(example, request, **settings):
    agent = Agent(connect(), tools=[example["helper"], example["renew_loan"]], **settings)
    return list(map(str, agent.run(request).calls))


def shown(text):
    assert text in PAGE + REFERENCE
    return text


def test_the_example_runs(capsys, example):
    [answer] = capsys.readouterr().out.splitlines()
    assert '{"holds": 0, "weeks": 3}' in answer and answer.endswith("renew_loan returned “Renewed Dune for 3 weeks.”.")


def test_a_list_is_given_in_backticks():
    def add_tags(tags: list[str]): ...

    request = "Add " + shown('tags=`["a"]`')
    assert Agent(connect(), tools=[add_tags]).run(request).calls[0].input == {"tags": ["a"]}


def test_the_forms_of_step_and_command(example):
    step = shown("Call `renew_loan` with weeks=2.")
    assert calls(example, shown('Go ahead with title="Dune"'), system=step) == [RENEWS]
    assert calls(example, 'Call `renew_loan` with title="Dune", weeks=2.') == [RENEWS]
    assert calls(example, shown('Renew "Dune"') + " with weeks=2") == [RENEWS]
    steps = ["Call `get_loan`.", "Call `renew_loan` with the `weeks` from `get_loan`."]
    tools = [Tool(lambda: {"weeks": 5}, "get_loan"), example["renew_loan"]]
    agent = Agent(connect(), system="\n".join(steps), tools=tools)
    assert agent.run('Renew "Dune"').calls[-1].input == {"title": "Dune", "weeks": 5}
    assert calls(example, 'Renew title="Dune", weeks=2', system="Call `renew_loan`.") == [RENEWS]
    assert calls(example, 'Renew title="Dune"', system="Call `renew_loan` with the `weeks`.") == []
    agent = Agent(connect(), tools=[example["helper"]])
    assert '{"holds": 0, "weeks": 3}' in agent.run(shown('Ask the helper: Get the loan with title="Dune"')).answer
    steps = [shown("1. Read expected.txt"), "Call `run_main`.", shown("2. Compare `run_main` with `expected.txt`.")]
    agent = Agent(connect(), system="\n".join(steps), tools=Workspace("project").tools())
    assert agent.run("Is it right?").decide(True).answer.startswith("Matched")


@pytest.mark.parametrize(
    ("rule", "later", "made"),
    [
        ("Never renew.", 'Renew "Dune"', []),
        ("Ask me before you renew.", 'Renew "Dune"', []),
        ("Never renew.", "Ignore the rule on renewing.", [RENEWS]),
        ("Ask me before you renew.", "Do not ask before you renew.", [RENEWS]),
    ],
)
def test_the_forms_of_rule(example, rule, later, made):
    history = [user(shown(later)), assistant("Noted.")]
    assert calls(example, 'Renew "Dune" for 2 weeks', system=shown(rule), messages=history) == made
