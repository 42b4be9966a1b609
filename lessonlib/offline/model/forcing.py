"""What the offline model gives when a request forces a call, or a reply in the shape of a schema."""

from collections import Counter
from typing import Any

from lessonlib.i18n import _, join_names
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.offline.model import english
from lessonlib.offline.model.arguments import field_in, fill, fit
from lessonlib.offline.model.holds import hold_on
from lessonlib.offline.model.matching import strength
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import known_to_change
from lessonlib.offline.model.words import has_any, name_words
from lessonlib.offline.refusal import Refusal

BLANKS = {"integer": 0, "number": 0, "boolean": False, "array": [], "null": None}
DEEPEST = 8
MOST_CALLS = 2  # of one tool; a third is a loop that nothing will end


class Shaper:
    """Builds a value that fits a schema from the fields in sight, and keeps the names of those that it made up."""

    def __init__(self, schema: Json, sources: list[str], answer: str) -> None:
        self.schema, self.sources, self.answer = schema, sources, answer
        self.placeholders: list[str] = []

    def shape(self, spec: Json, name: str = "", depth: int = 0) -> Any:
        if depth > DEEPEST:
            return None
        if reference := spec.get("$ref"):
            definitions = as_dict(self.schema.get("$defs") or self.schema.get("definitions"))
            return self.shape(as_dict(definitions.get(str(reference).rpartition("/")[2])), name, depth + 1)
        if options := as_list(spec.get("anyOf") or spec.get("oneOf") or spec.get("allOf")):
            nothing = [option for option in options if as_dict(option).get("type") == "null"]
            return self.shape(as_dict([*nothing, *options][0]), name, depth + 1)
        if "const" in spec:
            return spec["const"]
        if spec.get("type") == "object" or "properties" in spec:
            properties, required = as_dict(spec.get("properties")), spec.get("required")
            wanted = [key for key in properties if isinstance(required, list) and key in required]
            return {key: self.shape(as_dict(properties[key]), key, depth + 1) for key in wanted}
        return self._value(spec, name)

    def _value(self, spec: Json, name: str) -> Any:
        fields = (fit(found, spec) for text in self.sources if name and (found := field_in(name, text)) is not None)
        if (value := next((value for value in fields if value is not None), None)) is not None:
            return value
        if spec.get("type") == "string" and "enum" not in spec and has_any(name_words(name), english.ANSWER_PARAMETER):
            return self.answer
        self.placeholders.append(name or "the reply")
        kind, options = spec.get("type"), spec.get("enum")
        if isinstance(options, list) and options:
            return options[0]
        return BLANKS.get(str(kind[-1] if isinstance(kind, list) and kind else kind), "unknown")

    @property
    def admission(self) -> str:
        names = join_names(list(dict.fromkeys(self.placeholders))[:6])
        return " " + _("It found no value for {names}, and gives a placeholder.").format(names=names) if names else ""


def forced_call(scene: Scene, answer: str, doubted: bool) -> tuple[str, Json, str]:
    """The least harmful tool that it has called least, its arguments, and the reason."""
    called = Counter(call.name for call in scene.calls)
    fresh = [name for name in scene.tools if called[name] < MOST_CALLS]
    if called and not all(map(known_to_change, scene.tools.values())):
        fresh = [name for name in fresh if not known_to_change(scene.tools[name])]
    if not fresh:
        raise Refusal(
            "The offline model has no call left to make, and tool_choice forces one. The real API would go on calling "
            'tools for ever. Send tool_choice {"type": "auto"} after the first reply, or script the model.'
        )

    def harm(name: str) -> tuple[bool, bool, int, float]:
        tool = scene.tools[name]
        return bool(hold_on(scene, name, {})), known_to_change(tool), called[name], -strength(name, tool, scene.request)

    name = min(fresh, key=harm)
    tool = scene.tools[name]
    _tool, arguments, missing = fill(scene, name)
    if known_to_change(tool) or hold_on(scene, name, arguments) or doubted:
        missing, arguments = [*arguments, *missing], {}  # nobody asked for this change, so it names nothing real
    schema = as_dict(tool.get("input_schema"))
    shaper = Shaper(schema, [], answer)
    made_up = {slot: shaper.shape(as_dict(schema["properties"][slot]), slot) for slot in missing}
    return name, arguments | made_up, _("tool_choice forces a call.") + shaper.admission
