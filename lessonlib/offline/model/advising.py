"""Wording that would make the model take a procedure's steps."""

import re
from itertools import takewhile

from lessonlib.i18n import N_
from lessonlib.messages.json_values import dump
from lessonlib.offline.model.conversation import MAY_I, STOPPED, WAS_TOLD, Call
from lessonlib.offline.model.fields import field_for
from lessonlib.offline.model.request import Request
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.tools import Parameter, Tool

FIELD_ADVICE = N_("To use a result, the step must say “with the `{name}` from `{tool}`”, field by field. {advice}")
SOURCE_ADVICE = N_("{tool} must return a dict with a value under “{name}”. A text such as “not found” is no value.")
NO_FIELD = N_(
    "An earlier call must return a dict with a text, number or bool under “{field}”. "
    "I stop if two results disagree on it, or if a helper's report was cut short."
)
UNTESTED_LIMIT = N_("I cannot test a limit or an exception in a rule. Have the tool enforce it.")
UNLIKE = N_(
    "I cannot tell whether “{value}” counts as “{expected}”. Have the tool return true or false, and test that."
)
RIVAL = N_(
    "{tool} turned {name} into {value}. To use that, the step must say “with the `{name}` from `{tool}`”. "
    "To use the request's, give that result's field another name."
)
FIELD_AS_VALUE = N_(
    "{tool} has a field “{text}”. To use that, rename it, and say “with the `{name}` from `{tool}`”. "
    "To use the word itself, put it in double quotes."
)
NAMESAKE = N_("“{name}” may mean one thing in {other} and another in {tool}. Give it a fuller name, such as {fuller}.")
HELPER_ADVICE = N_("If the helper needs {name}, list all that it needs: Call `{tool}` with the `{name}`. {advice}")
HELPER_STEPS = N_("Its system needs numbered steps, such as: 1. Call `tool`. Hand it only the values that they take.")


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


def _wording(step: Step, request: Request) -> str:
    """A word in doubt may alter any value, so then all are blanks."""
    given = {} if request.unknown else request.values
    values = {each.name: spelt(given[each.name]) if each.name in given else each.blank for each in request.parameters}
    wording = request_with(values, request.rules, step.skill)
    if any(each.is_change for each in takewhile(lambda each: each is not step, request.steps)):
        return N_("To have me take all the steps again, write: {wording}.").format(wording=wording)
    return N_("To have me take this step now, write: {wording}.").format(wording=wording)


def _change_asked_instead(request: Request) -> Tool | None:
    """A shared word may load the wrong skill, and "Cancel my loan" is not helped by wording that renews it."""
    is_chosen = all(each.skill in request.talk.catalog for each in request.steps)  # else no wording avoids the steps
    if not is_chosen or any(map(request.asks_for, request.changes)):
        return None
    in_steps = [each.tool for each in request.steps]
    return next((each.tool for each in request.commands if each.is_change and each.tool not in in_steps), None)


def advice_on_step(step: Step, request: Request) -> str:
    """A name=value for which no step has a place may be meant for a helper."""
    if other := _change_asked_instead(request):
        return other.advice
    places = {name for each in request.steps for name in [*each.arguments, *(one.name for one in each.unset)]}
    strays = [each.assigned for each in request.unknown if each.assigned not in {"", *places}]
    helpers = [each.calls for each in request.steps if each.tool and each.tool.is_helper]
    advice = _wording(step, request)
    return HELPER_ADVICE.format(tool=helpers[0], name=strays[0], advice=advice) if strays and helpers else advice


def advice_after_helper(step: Step, request: Request, report: Call) -> str:
    """The request is at fault only if it left out a value that a step has a place for. Otherwise a step is."""
    if any(cause in report.result for cause in (MAY_I, WAS_TOLD, STOPPED)):  # no wording mends a rule or an error
        return ""
    lacking = re.findall(r"no sure value for “(\w+)", report.result)
    if not lacking and any(each.handed for each in request.steps):
        return HELPER_STEPS
    not_given = {each.name for each in request.parameters}.difference(request.values)
    # The whole request may have held too much for it.
    names = [name for name in lacking or request.values if name not in not_given]
    if names:
        return HELPER_ADVICE.format(tool=report.name, name=names[0], advice="")
    return _wording(step, request) if request.unknown or lacking else HELPER_STEPS


def no_value_for(parameter: Parameter, tool: Tool, source: str, results: list[Call], advice: str) -> str:
    """The source is the tool whose result the step names, if it names one."""
    if any(call.name == source for call in results):
        advice = SOURCE_ADVICE.format(tool=source, name=parameter.name)
    elif source:
        advice = N_("The step takes it from {tool}, which I have not called.").format(tool=source)
    elif holders := [call.name for call in results if field_for(parameter, [call.result]) is not None]:
        advice = FIELD_ADVICE.format(name=parameter.name, tool=holders[-1], advice=advice)
    if not (parameter.is_required or source):
        advice = N_("My instructions mention it, so its default may be wrong. {advice}").format(advice=advice)
    message = N_("I stopped: I found no sure value for “{name}” of {tool}. {advice}")
    return message.format(name=parameter.name, tool=tool.name, advice=advice)
