"""Wording that would make the model take a procedure's steps."""

import re
from itertools import takewhile

from lessonlib.i18n import N_
from lessonlib.messages.json_values import dump
from lessonlib.offline.model.conversation import MAY_I, WAS_TOLD, Call
from lessonlib.offline.model.fields import field_for
from lessonlib.offline.model.request import Request
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.tools import Parameter, Tool

FIELD_ADVICE = N_("To use a result, the step must say “with the `{name}` from `{tool}`”, field by field. {advice}")
SOURCE_ADVICE = N_("{tool} must return one “{name}”. JSON is surest, since a line may hold more than its value.")
RIVAL = N_(
    "{tool} turned {name} into {value}. To use that, the step must say “with the `{name}` from `{tool}`”. "
    "To use the request's, give that result's field another name."
)
NAMESAKE = N_("“{name}” may mean one thing in {other} and another in {tool}. Give it a fuller name, such as {fuller}.")
HELPER_ADVICE = N_("If the helper needs {name}, list all that it needs: Call `{tool}` with the `{name}`. {advice}")


def spelt(value: object) -> str:
    """As it must stand after "name=" to be read back. One that no quotes could hold becomes a blank."""
    text = value if isinstance(value, str) else dump(value)
    if isinstance(value, int | float):
        return text
    return next((f"{quote}{text}{quote}" for quote in '"`' if quote not in text and "\n" not in text), '"…"')


def request_with(values: dict[str, str], rules: list[str], skill: str = "") -> str:
    assignments = " and ".join(f"{name}={value}" for name, value in values.items())
    command = (f"Use {skill}" if skill else "Go ahead") + (f" with {assignments}" if values else "")
    return ". ".join([command, *(rule.rstrip(".") for rule in rules)])


def _advice(step: Step, request: Request, lacking: list[str]) -> str:
    """A word in doubt may alter any value, so then all are blanks. A helper may be lacking some values."""
    given = {} if request.unknown else request.values
    values = {each.name: spelt(given[each.name]) if each.name in given else each.blank for each in request.parameters}
    wording = request_with(values, request.rules, step.skill)
    if any(each.is_change for each in takewhile(lambda each: each is not step, request.steps)):
        advice = N_("To have me take all the steps again, write: {wording}.").format(wording=wording)
    else:
        advice = N_("To have me take this step now, write: {wording}.").format(wording=wording)
    helper = next((each.calls for each in request.steps if each.tool and each.tool.is_helper), "")
    return HELPER_ADVICE.format(tool=helper, name=lacking[0], advice=advice) if helper and lacking else advice


def advice_on_step(step: Step, request: Request) -> str:
    """A name=value for which no step has a place may be meant for a helper."""
    places = {name for each in request.steps for name in [*each.arguments, *(one.name for one in each.unset)]}
    return _advice(step, request, [each.assigned for each in request.unknown if each.assigned not in {"", *places}])


def advice_after_helper(step: Step, request: Request, report: str) -> str:
    """The request is at fault only if it left out a value that a step has a place for. Otherwise the step is."""
    if MAY_I in report or WAS_TOLD in report:  # other wording would only get round the rule
        return ""
    lacking = re.findall(r"no sure value for “(\w+)", report)
    if not (lacking or any(each.handed for each in request.steps)):  # the whole request may have held too much for it
        lacking = list(request.values)
    not_given = {each.name for each in request.parameters}.difference(request.values)
    return _advice(step, request, [name for name in lacking if name not in not_given])


def no_value_for(parameter: Parameter, tool: Tool, source: str, results: list[Call], advice: str) -> str:
    """The source is the tool whose result the step names, if it names one."""
    if any(call.name == source for call in results):
        advice = SOURCE_ADVICE.format(tool=source, name=parameter.name)
    elif holders := [call.name for call in results if field_for(parameter, [call.result]) is not None]:
        advice = FIELD_ADVICE.format(name=parameter.name, tool=holders[-1], advice=advice)
    if not (parameter.is_required or source):
        advice = N_("My instructions mention it, so its default may be wrong. {advice}").format(advice=advice)
    message = N_("I stopped: I found no sure value for “{name}” of {tool}. {advice}")
    return message.format(name=parameter.name, tool=tool.name, advice=advice)
