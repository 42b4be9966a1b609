"""What the model gives when a request forces a call, or a reply in the shape of a schema."""

import re
from typing import Any

from lessonlib.i18n import _, join_names, join_sentences
from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.answering import Reply
from lessonlib.offline.model.conversation import Conversation
from lessonlib.offline.model.fields import PLAIN, field_for
from lessonlib.offline.model.tools import Parameter, name_words, parameters_of
from lessonlib.offline.refusal import Refusal

PLACEHOLDERS = {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}, "null": None}
ANSWERS = ("answer", "reply", "response", "summary", "result")  # such a field is given the reply in words
WORDS_ONLY = re.compile(rf"\w[\w' -]*|{PLAIN.pattern}")  # nothing is changed with these, so "Stoke on Trent" will do
DEEPEST = 8
MOST_CALLS = 2  # of one tool; a third is a loop that nothing will end


def _shaped(schema: Json, talk: Conversation | None, answer: str) -> tuple[Any, str]:
    """A value that fits the schema, from the fields in sight, and a sentence that names the placeholders."""
    sources = [talk.request, *(call.result for call in talk.calls if not call.failed)] if talk else []
    made_up = []

    def value_of(parameter: Parameter, depth: int) -> Any:
        if "properties" in parameter.schema and depth < DEEPEST:
            inner = parameters_of(parameter.schema, schema)
            return {each.name: value_of(each, depth + 1) for each in inner if each.is_required}
        if (found := field_for(parameter, sources, WORDS_ONLY)) is not None:
            return found
        if name_words(parameter.name)[-1] in ANSWERS and parameter.read(answer):
            return answer
        made_up.append(parameter.name)
        return [*parameter.options, PLACEHOLDERS.get(parameter.types[0], "unknown")][0]

    value = value_of(Parameter("answer", schema, schema), 0)
    admission = _("It found no value for {names}, and gives a placeholder.").format(names=join_names(made_up[:6]))
    return value, admission if made_up else ""


def structured(talk: Conversation, schema: Json, answer: str) -> Reply:
    value, admission = _shaped(schema, talk, answer)
    return Reply(dump(value), join_sentences(_("Fills the schema from fields in sight."), admission))


def forced_call(talk: Conversation, answer: str) -> Reply:
    """The most harmless tool that it has called least. Nobody asked for a change, so one gets placeholders only."""
    called = [call.name for call in talk.calls]
    is_safe = {t: t.only_reads or t.verb in ("final", "finish", "answer", "structured") for t in talk.tools.values()}
    tool = min(is_safe, key=lambda tool: (not is_safe[tool], called.count(tool.name)))
    if called.count(tool.name) >= MOST_CALLS:
        raise Refusal(
            "The offline model has no call left to make, and tool_choice forces one. The real API would go on calling "
            'tools for ever. Send tool_choice {"type": "auto"} after the first reply, or script the model.'
        )
    arguments, admission = _shaped({"properties": {}} | tool.schema, talk if is_safe[tool] else None, answer)
    return Reply("", join_sentences(_("tool_choice forces a call."), admission), [(tool.name, arguments)])
