"""Wording that would make the model take a procedure's steps."""

import re

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.steps import Step

FIELD_ADVICE = N_("To use the earlier result, the step must say “with the `{name}`”, and have no remark. {advice}")
HELPER_ADVICE = N_(
    "A helper's step must name each value that it needs, as in: Call `{tool}` with the `{name}`. {advice}"
)


def spelt(value: object) -> str:
    """As it must stand after "name=" to be read back."""
    text = value if isinstance(value, str) else dump(value)
    if isinstance(value, int | float):
        return text
    return f"`{text}`" if '"' in text else f'"{text}"'


def assignments(values: dict[str, str]) -> str:
    return " and ".join(f"{name}={value}" for name, value in values.items())


def advice_for(step: Step, steps: list[Step], given: Json, results: list[str], strays: list[str]) -> str:
    """It has a blank for each open parameter, so that it never drops a value that was not understood."""
    earlier = steps[: steps.index(step)] if step in steps else steps
    values = {name: spelt(value) for name, value in (step.fields(results) | given).items()}
    for each in steps:
        is_ahead = each is not step and each not in earlier  # then the result that it asks for is still to come
        filled = each.fields(results)
        unfilled = [one for one in each.unset if not (one.name in filled or (is_ahead and each.asks_for(one)))]
        values |= {one.name: one.blank for one in unfilled if one.name not in values}
    wording = (f"Use {step.skill}" if step.skill else "Go ahead") + (f" with {assignments(values)}" if values else "")
    advice = N_("To have me take this step now, write: {wording}.").format(wording=wording)
    if any(each.tool and not each.is_harmless for each in earlier):
        advice = N_("To have me take all the steps again, write: {wording}.").format(wording=wording)
    helper = next((each.calls for each in steps if each.tool and each.tool.is_helper), "")
    if helper and (stray := next(filter(None, strays), "")):
        return HELPER_ADVICE.format(tool=helper, name=stray, advice=advice)
    return advice


def advice_after_helper(step: Step, steps: list[Step], given: Json, results: list[str]) -> str:
    """The request is at fault only if it gave no value that a step has a place for. Otherwise the helper's step is."""
    lacking = re.findall(r"no sure value for “(\w+)", results[-1])
    not_given = {parameter.name for each in steps for parameter in each.unset}.difference(given)
    strays = [name for name in lacking if name not in not_given]
    is_bare = not any(each.handed for each in steps)
    return advice_for(step, steps, given, results, strays if lacking or not is_bare else list(given))
