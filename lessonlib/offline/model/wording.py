"""Writes a request that the model can read: as a helper's task, or as advice."""

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.obeying import HANDED_ON
from lessonlib.offline.model.request import Request
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.tools import Parameter


def task_for_helper(step: Step, values: Json, request: Request) -> str:
    rules = [HANDED_ON + rule.removeprefix(HANDED_ON) for rule in request.rules]
    return _request_with("", step.handed, values, rules) + "."


def advice_on(step: Step, request: Request) -> str:
    """A token in doubt may alter any value, so then all are blanks."""
    if step.tool and step not in request.steps:
        return step.tool.advice
    asked = [each.tool for each in request.commands if each.tool and each.is_change]
    if step.skill and asked and not any(each.tool in asked for each in request.steps):
        return asked[0].advice  # "Cancel my loan" is not helped by wording that renews it
    wording = _request_with(step.skill, request.parameters, {} if request.unknown else request.values, request.rules)
    if any(each.is_change for each in request.steps[: request.steps.index(step)]):
        return N_("To have me take all the steps again, write: {wording}.").format(wording=wording)
    return N_("To have me take this step now, write: {wording}.").format(wording=wording)


def _request_with(skill: str, parameters: list[Parameter], values: Json, rules: list[str]) -> str:
    given = [f"{each.name}={_spelt(values[each.name]) if each.name in values else each.blank}" for each in parameters]
    command = (f"Use {skill}" if skill else "Go ahead") + (f" with {' and '.join(given)}" if given else "")
    return ". ".join([command, *(rule.rstrip(".") for rule in rules)])


def _spelt(value: object) -> str:
    """As it must stand after "name=" to be read back. One that no quotes could hold becomes a blank."""
    text = value if isinstance(value, str) else dump(value)
    if isinstance(value, int | float):
        return text
    return next((f"{quote}{text}{quote}" for quote in '"`' if quote not in text and "\n" not in text), '"…"')
