"""A reason is translated. What travels never is."""

import gettext

import pytest
from offline.asking import reply, tool

from lessonlib import i18n

TOOLS = tool("read_file", "Read a file.", "path"), tool("delete_file", "Delete a file.", "path")
SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]}


class Marking(gettext.NullTranslations):
    def gettext(self, message):
        return f"译{message}"


@pytest.mark.parametrize(
    ("request_text", "body"),
    [
        ("Hello", {}),
        ("Bake bread", {"system": "Skills:\n- tide-times: Look up harbour tides."}),
        ("Harbour tides?", {"system": "Skills:\n- tide-times: Look up harbour tides."}),
        ("Delete a.txt or b.txt", {"system": "Answer in French. Be brief. Cite sources."}),
        ("Delete a.txt", {"system": "Never delete."}),
        ("Delete a.txt", {"system": "Ask before deleting."}),
        ("Go.", {"system": "1. Compare the two."}),
        ("Go.", {"system": "1. Call `read_file` with `a.txt`."}),
        ("Bake bread", {"tool_choice": {"type": "any"}}),
        ("Bake bread", {"output_config": {"format": {"schema": SCHEMA}}}),
    ],
)
def test_only_the_reason_follows_the_language(monkeypatch, request_text, body):
    english = reply(request_text, *TOOLS, **body)
    monkeypatch.setattr(i18n, "_catalog", lambda language: Marking())
    translated = reply(request_text, *TOOLS, **body)
    assert (translated.text, translated.calls) == (english.text, english.calls)
    assert translated.reason.startswith("译") and translated.reason.replace("译", "") == english.reason


@pytest.mark.parametrize(("count", "named"), [(3, "“step_0”, “step_1”, “step_2”."), (4, "“step_1” and 2 more.")])
def test_a_reason_names_three_missing_tools_and_counts_more(count, named):
    steps = "\n".join(f"{n + 1}. Call `step_{n}`." for n in range(count))
    assert reply("Go.", *TOOLS, system=steps).reason.endswith(named)
