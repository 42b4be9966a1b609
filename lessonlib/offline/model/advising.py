"""Wording that would make the model take a procedure's steps."""

import re

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.conversation import Call
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.words import Token

FIELD_ADVICE = N_("To use a result, the step must say “with the `{name}` from `{tool}`” and no more. {advice}")
HELPER_ADVICE = N_("If the helper needs {name}, list all that it needs: Call `{tool}` with the `{name}`. {advice}")


def spelt(value: object) -> str:
    """As it must stand after "name=" to be read back. One that no quotes could hold becomes a blank."""
    text = value if isinstance(value, str) else dump(value)
    if isinstance(value, int | float):
        return text
    return next((f"{quote}{text}{quote}" for quote in '"`' if quote not in text and "\n" not in text), '"…"')


def request_with(values: dict[str, str], skill: str = "") -> str:
    assignments = " and ".join(f"{name}={value}" for name, value in values.items())
    return (f"Use {skill}" if skill else "Go ahead") + (f" with {assignments}" if values else "")


def _wording_for(step: Step, steps: list[Step], given: Json, results: list[Call], has_doubts: bool) -> str:
    """It has a blank for each open parameter. A word in doubt may alter a number or a field, so these get one too."""
    earlier = steps[: steps.index(step)] if step in steps else steps
    values = {name: spelt(value) for name, value in given.items() if isinstance(value, str) or not has_doubts}
    for each in steps:
        filled = {} if has_doubts and each is step else each.fields(results)
        blanks = {one.name: one.blank for one in each.left_to_request if one.name in given or one.name not in filled}
        values |= {name: blank for name, blank in blanks.items() if name not in values}
    wording = request_with(values, step.skill)
    if any(each.tool and not each.is_harmless for each in earlier):
        return N_("To have me take all the steps again, write: {wording}.").format(wording=wording)
    return N_("To have me take this step now, write: {wording}.").format(wording=wording)


def _with_helpers_needs(advice: str, steps: list[Step], names: list[str]) -> str:
    """Adds how to hand a helper the first of these values, if there is a helper."""
    helper = next((each.calls for each in steps if each.tool and each.tool.is_helper), "")
    return HELPER_ADVICE.format(tool=helper, name=names[0], advice=advice) if helper and names else advice


def advice_on_step(step: Step, steps: list[Step], given: Json, results: list[Call], doubts: list[Token]) -> str:
    """A name=value for which no step has a place may be meant for a helper."""
    places = {name for each in steps for name in [*each.arguments, *(one.name for one in each.unset)]}
    strays = [token.assigned for token in doubts if token.assigned and token.assigned not in places]
    return _with_helpers_needs(_wording_for(step, steps, given, results, bool(doubts)), steps, strays)


def advice_after_helper(step: Step, steps: list[Step], given: Json, results: list[Call]) -> str:
    """The request is at fault only if it left out a value that a step has a place for. Otherwise the step is."""
    not_given = {parameter.name for each in steps for parameter in each.unset}.difference(given)
    lacking = re.findall(r"no sure value for “(\w+)", results[-1].result)
    if not (lacking or any(each.handed for each in steps)):  # the whole request may have held too much for it
        lacking = list(given)
    advice = _wording_for(step, steps, given, results, has_doubts=False)
    return _with_helpers_needs(advice, steps, [name for name in lacking if name not in not_given])
