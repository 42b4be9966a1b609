"""Write lessonlib/offline/api/rules/fields.json from the SDK's parameter types, stable and beta together.

Run `python -m tools.field_table` after upgrading the SDK. The fields.py beside it describes the table.
"""

import json
from collections import abc, defaultdict
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from anthropic import types
from anthropic.types import beta
from typing_extensions import TypedDict, get_type_hints, is_typeddict

from lessonlib.offline.api.rules.fields import TABLE_FILE

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
HEADERS = ("betas",)  # a parameter of the SDK, but no field of the body
NULL_IN_OUR_REPLIES = ("caller",)  # so model_dump() of an offline call sends null


class Sampling(TypedDict, total=False):
    """The API still takes these, though the SDK has dropped them."""

    max_tokens: Required[int]
    messages: Required[list[types.MessageParam]]
    model: Required[str]
    temperature: float
    top_k: int
    top_p: float


ROUTES = {
    "create": [types.MessageCreateParams, beta.MessageCreateParams, Sampling],
    "count_tokens": [types.MessageCountTokensParams, beta.MessageCountTokensParams],
}


def alternatives(*annotations: Any) -> list[Any]:
    """The members of any unions, without their wrappers."""
    found = []
    for annotation in annotations:
        origin, members = get_origin(annotation), get_args(annotation)
        if origin in (Union, UnionType):
            found += alternatives(*members)
        elif origin in (Annotated, Required, NotRequired):
            found += alternatives(members[0])
        else:
            found.append(annotation)
    return found


def literals(*annotations: Any) -> list[Any]:
    return [value for each in alternatives(*annotations) if get_origin(each) is Literal for value in get_args(each)]


def hints(form: type) -> dict[str, Any]:
    return get_type_hints(form, include_extras=True)


def required(form: type) -> set[str]:
    return {name for name, hint in hints(form).items() if get_origin(hint) is Required}


class Table:
    def __init__(self) -> None:
        self.forms: dict[str, Any] = {}

    def shape(self, annotations: list[Any]) -> dict[str, Any]:
        shape: dict[str, Any] = {}
        items, forms = [], []
        for each in alternatives(*annotations):
            origin = get_origin(each) or each
            if each in (object, Any):
                return {}
            if is_typeddict(each):
                forms.append(each)
            elif origin is Literal:
                shape |= {SCALARS[type(value)]: [] for value in get_args(each)}
            elif origin in SCALARS:
                shape[SCALARS[origin]] = []
            elif origin in (dict, abc.Mapping):
                shape["dictionary"] = {}
            elif origin in (list, abc.Iterable, abc.Sequence) or origin.__name__ == "SequenceNotStr":
                items += get_args(each)
            elif not _is_sent_as_something_else(origin):
                raise TypeError(f"No JSON form is known for {each}.")
        if "string" in shape and str not in alternatives(*annotations):
            shape["string"] = sorted(set(literals(*annotations)))
        if items:
            shape["list"] = self.shape(items)
        if forms and "dictionary" not in shape:
            shape["dictionary"] = self.variants(forms)
        return shape

    def variants(self, forms: list[type]) -> dict[str, Any]:
        tags = (tag for tag in ("type", "role") if all(literals(hints(form).get(tag)) for form in forms))
        tag = next(tags, "")
        groups = defaultdict(list)
        for form in forms:
            for value in literals(hints(form).get(tag)):
                groups[value].append(form)
        if len(groups) < 2:
            return {"forms": {"": self.form(forms)}}
        found = {"tag": tag, "forms": {value: self.form(group) for value, group in groups.items()}}
        for value, group in groups.items():
            if any(tag not in required(form) for form in group):
                found["default"] = value
        return found

    def form(self, group: list[type]) -> str:
        """A field of any of these types is allowed, and one that all require is required."""
        name = "+".join(sorted({form.__name__ for form in group}))
        fields = defaultdict(list)
        for form in group:
            for field, hint in hints(form).items():
                if field not in HEADERS:
                    fields[field] += [hint, NoneType] if field in NULL_IN_OUR_REPLIES else [hint]
        merged = {
            "required": sorted(set.intersection(*map(required, group))),
            "fields": {field: self.shape(annotations) for field, annotations in fields.items()},
        }
        while self.forms.setdefault(name, merged) != merged:  # modules reuse class names
            name += "'"
        return name


def _is_sent_as_something_else(kind: type) -> bool:
    """A reply's own objects are sent as dictionaries, and files as strings."""
    return hasattr(kind, "model_fields") or kind.__name__ in ("IO", "PathLike")


def table_text() -> str:
    table = Table()
    routes = {route: table.shape(annotations) for route, annotations in ROUTES.items()}
    betas = sorted(literals(types.AnthropicBetaParam))
    # One form a line, so that an upgrade's diff can be read.
    forms = ",\n".join(f'"{name}": {json.dumps(form, sort_keys=True)}' for name, form in sorted(table.forms.items()))
    return f'{{"betas": {json.dumps(betas)},\n"routes": {json.dumps(routes)},\n"forms": {{\n{forms}\n}}}}\n'


if __name__ == "__main__":
    TABLE_FILE.write_text(table_text(), encoding="utf-8", newline="\n")
